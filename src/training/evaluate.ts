import { invalidArgument, show } from '../arguments.js';
import { foldLabel, isPolarity, labelOf, lineUp } from '../data/polarity.js';
import type { Row } from '../data/row.js';
import type { AspectPrediction } from '../models/aspects/predict.js';
import type { Prediction } from '../models/classifier.js';
import { Model, type PredictOptions } from '../models/model.js';
import { aspectRows, hasAspects, type TaggedText } from './aspects/rows.js';
import { calibrationOf } from './calibration.js';
import { badData, checkedRows, type LabelledRow, labelledRows, listOf, respell } from './rows.js';

export interface ClassMetrics {
  label: string;
  /** Rows with this label. */
  count: number;
  precision: number;
  recall: number;
  f1: number;
}

/** Every figure but the counts is a fraction. */
export interface Evaluation {
  count: number;
  accuracy: number;
  /** Over the classes that occur among the labels or the predictions. */
  macroF1: number;
  /** Rows that got no label. They count as wrong. */
  unscored: number;
  /** The expected gap between confidence and accuracy, over ten bins of the rows that got a label. */
  calibrationError: number;
  labels: string[];
  classes: ClassMetrics[];
  /** `confusion[actual][predicted]`, in the order of `labels`. */
  confusion: number[][];
  /** How the rows' labels were lined up with the model's, if they differed. */
  labelRules?: string[];
  /** For rows with aspects: how the tagger's mentions match theirs. Only the very same span counts. */
  extraction?: Omit<ClassMetrics, 'label'>;
}

const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);
const ratio = (part: number, whole: number): number => (whole === 0 ? 0 : part / whole);

export function metrics(
  labels: readonly string[],
  actual: readonly string[],
  predictions: readonly Pick<Prediction, 'label' | 'confidence'>[],
): Evaluation {
  const confusion = labels.map(() => labels.map(() => 0));
  const counts = labels.map(() => 0);
  for (const [i, label] of actual.entries()) {
    const guess = predictions[i].label;
    counts[labels.indexOf(label)]++;
    if (guess !== null) confusion[labels.indexOf(label)][labels.indexOf(guess)]++;
  }
  const guesses = labels.map((_, c) => sum(confusion.map((row) => row[c])));
  const classes = labels.map((label, c) => ({
    label,
    count: counts[c],
    precision: ratio(confusion[c][c], guesses[c]),
    recall: ratio(confusion[c][c], counts[c]),
    f1: ratio(2 * confusion[c][c], counts[c] + guesses[c]),
  }));
  const present = classes.filter((_, c) => counts[c] + guesses[c] > 0);
  return {
    count: actual.length,
    accuracy: sum(confusion.map((row, c) => row[c])) / actual.length,
    macroF1: sum(present.map(({ f1 }) => f1)) / present.length,
    unscored: actual.length - sum(guesses),
    calibrationError: calibrationOf(
      predictions.flatMap(({ label, confidence }, i) =>
        label === null ? [] : [{ confidence, right: label === actual[i] }],
      ),
    ).error,
    labels: [...labels],
    classes,
    confusion,
  };
}

function extractionMetrics(
  actual: readonly TaggedText[],
  found: readonly (readonly Pick<AspectPrediction, 'start' | 'end'>[])[],
): NonNullable<Evaluation['extraction']> {
  const [count, guesses] = [
    sum(actual.map(({ spans }) => spans.length)),
    sum(found.map(({ length }) => length)),
  ];
  const right = sum(
    actual.map(({ spans }, t) => {
      const ends = new Map(found[t].map(({ start, end }) => [start, end]));
      return spans.filter(({ start, end }) => ends.get(start) === end).length;
    }),
  );
  return {
    count,
    precision: ratio(right, guesses),
    recall: ratio(right, count),
    f1: ratio(2 * right, count + guesses),
  };
}

/** `given` holds the same rows as `lined`, with their labels as they were written. */
function refuseStrangers(given: readonly Row[], lined: readonly Row[], { labels }: Model): void {
  const known = new Set(['', ...labels.map(foldLabel)]);
  const strangers = [...lined.keys()].filter((i) => !known.has(foldLabel(labelOf(lined[i]))));
  if (strangers.length === 0) return;
  // A label that is no polarity is what kept the others from being lined up.
  const at = strangers.find((i) => !isPolarity(labelOf(lined[i]))) ?? strangers[0];
  const [written, read] = [labelOf(given[at]), labelOf(lined[at])];
  const label =
    foldLabel(written) === foldLabel(read) ? show(written) : `${show(written)}, which means ${read},`;
  throw badData(
    `the label ${label} is not one of the model's (${listOf(labels)}); rename it, or adapt the model`,
  );
}

function withKnownLabels<T extends LabelledRow>(rows: readonly T[], { labels }: Model): T[] {
  if (rows.length === 0) throw badData('there are no labelled rows to evaluate');
  return respell(rows, labels);
}

async function evaluateAspects(
  model: Model,
  rows: readonly Row[],
  options: PredictOptions,
): Promise<Evaluation> {
  const { labelled: given, tagged } = aspectRows('rows', rows);
  const labelled = withKnownLabels(given, model);
  const queries = labelled.map(({ group, span }) => ({ text: group, aspects: [span] }));
  const predictions = (await model.predictAspects(queries, undefined, options)).flat();
  const found = await model.predictAspects(
    tagged.map(({ text }) => text),
    undefined,
    options,
  );
  return {
    ...metrics(
      model.labels,
      labelled.map(({ label }) => label),
      predictions,
    ),
    extraction: extractionMetrics(tagged, found),
  };
}

async function evaluateTexts(
  model: Model,
  rows: readonly Row[],
  options: PredictOptions,
): Promise<Evaluation> {
  const labelled = withKnownLabels(labelledRows('rows', rows), model);
  const predictions = await model.predict(
    labelled.map(({ text }) => text),
    options,
  );
  return metrics(
    model.labels,
    labelled.map(({ label }) => label),
    predictions,
  );
}

/** Scores the rows that have a label, and compares. A model of whole texts takes no notice of their aspects. */
export async function evaluate(
  model: Model,
  rows: readonly Row[],
  options: PredictOptions = {},
): Promise<Evaluation> {
  if (!(model instanceof Model)) throw invalidArgument('model', 'a model from load, train or adapt', model);
  const ofAspects = model.classifierFor('en').tagger || (model.knowsAspects && hasAspects(rows));
  const judge = ofAspects ? await model.aspectModel() : model;
  const { rows: lined, rules } = lineUp('the rows', checkedRows('rows', rows), judge.labels);
  refuseStrangers(rows, lined, judge);
  const evaluation = await (ofAspects ? evaluateAspects : evaluateTexts)(judge, lined, options);
  return rules.length > 0 ? { ...evaluation, labelRules: rules } : evaluation;
}
