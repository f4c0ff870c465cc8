// Su and Zhou's method: train on the source alone, drawing its rows by how well they serve the target's
// labelled pool. With an encoder the model is a linear classifier, as in the paper; without one, every weight of
// an AC-BiLSTM takes part.
import { invalidArgument } from '../arguments.js';
import type { Job } from '../training/job.js';
import { badData, type LabelledRow, labelsOf } from '../training/rows.js';
import { encodeRows, supervise, validate, withEveryLabel } from '../training/supervise.js';
import { newLearner, reportOf } from '../training/train.js';
import { compareGradients } from './gradient-similarity.js';
import { Selection, similarities } from './selection.js';
import { holdBack } from './target-stage.js';
import { type Outcome, type Task, withSourceLabels } from './task.js';

export interface WeightedRow {
  /** Its place in `source`. */
  index: number;
  text: string;
  label: string;
  /** How often it is drawn, against an average row. */
  weight: number;
}

export interface SelectionReport {
  /** The source rows that help the target most, and those that harm it, which are often mislabelled. */
  highest: WeightedRow[];
  lowest: WeightedRow[];
  /** By place in `source`, up to its last labelled row; null for a row with no label or nothing to read. */
  weights: (number | null)[];
}

const LISTED_ROWS = 10;
/** The furthest that a score can move over a whole run, however many epochs it has. */
const REACH = 1.5;
/** The pool's gradient is steady long before this many rows. */
const MOST_POOL_ROWS = 2000;

/** As many rows of each class, by repeating the rarer. A skewed pool would only favour the source rows of its commonest. */
function balanced(rows: readonly LabelledRow[], labels: readonly string[]): LabelledRow[] {
  const classes = labels
    .map((label) => rows.filter((row) => row.label === label))
    .filter((own) => own.length > 0);
  const length = Math.min(Math.max(...classes.map((own) => own.length)), MOST_POOL_ROWS / classes.length);
  return classes.flatMap((own) => Array.from({ length }, (_, i) => own[i % own.length]));
}

function reportOn(rows: LabelledRow[], weights: Float64Array): SelectionReport {
  const ranked = rows.map(({ index = -1, text, label }, i) => ({ index, text, label, weight: weights[i] }));
  const all = new Array<number | null>(ranked[ranked.length - 1].index + 1).fill(null);
  for (const { index, weight } of ranked) all[index] = weight;
  ranked.sort((a, b) => b.weight - a.weight);
  const listed = Math.min(LISTED_ROWS, Math.ceil(ranked.length / 2));
  return { highest: ranked.slice(0, listed), lowest: ranked.slice(-listed).reverse(), weights: all };
}

export async function gds(job: Job, task: Task): Promise<Outcome> {
  const { source: sourceRows, settings: options } = task;
  if (options.epochs === 1)
    throw invalidArgument('options.epochs', '2 or more, as gds selects between epochs', 1);
  const labels = labelsOf('the source', sourceRows);
  const rows = withSourceLabels('gds', task.pool, labels);
  const parts = holdBack(job, rows);
  const texts = { training: sourceRows.map(({ text }) => text), later: task.texts };
  const { classifier, recipe: recipeFor } = await newLearner(job, labels, texts, options);
  const source = withEveryLabel(labels, await encodeRows(job, classifier, sourceRows));
  const pool = await encodeRows(job, classifier, balanced(job.random.shuffled(parts.training), labels));
  const validation = await encodeRows(job, classifier, parts.validation);
  if (pool.length === 0)
    throw badData('every labelled row of the target has an empty text; check the text column');

  const recipe = recipeFor(source.length);
  const selection = new Selection(source.length);
  const result = await supervise(
    job,
    'selection',
    classifier,
    { training: source, validation: [] },
    {
      ...recipe,
      carried: selection.state,
      async draw(random, epoch) {
        // An untrained model's gradients say nothing.
        if (epoch > 1) {
          const similarity = similarities(await compareGradients(job, classifier, source, pool));
          selection.update(similarity, REACH / (recipe.epochs - 1));
        }
        return selection.draw(source, random);
      },
    },
  );
  const measured = validation.length > 0 ? await validate(job, classifier, validation) : undefined;
  classifier.temperature = measured?.temperature ?? classifier.temperature;
  return {
    classifier,
    report: {
      ...reportOf(classifier, rows.length, validation.length, result),
      accuracy: measured?.accuracy ?? null,
    },
    heldBack: measured?.scored ?? [],
    selection: reportOn(
      source.map(({ row }) => row),
      selection.weights,
    ),
  };
}
