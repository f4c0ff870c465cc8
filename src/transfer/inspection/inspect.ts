// What adapting changed, worked out from the starting model and the result.
import type { Classifier } from '../../models/classifier.js';
import { excerpt } from '../../text/excerpt.js';
import { largest, probabilitiesOf } from '../../training/calibration.js';
import type { Job } from '../../training/job.js';
import { principalComponents } from '../../training/principal-components.js';
import { logitsOfTexts } from '../../training/supervise.js';
import { plainText } from '../../training/tree-learner.js';
import { textsWith } from '../distinctive-words.js';
import { type Outcome, startOf, type Task, unlabelledTexts } from '../task.js';
import { bundledFor, textVectors } from '../text-vectors.js';

export interface Verdict {
  label: string;
  confidence: number;
}

export interface Inspection {
  /** A sample of the target, as the starting model and the result judge it. */
  verdicts: { before: Verdict; after: Verdict }[];
  /** A sample of each domain in a plane, where like words are near. A target text has its predicted label. */
  map: { domain: 'source' | 'target'; x: number; y: number; label: string; text: string }[];
  /** Common words of the target that have moved furthest, with the probability of `label` for the word alone. */
  words: { word: string; label: string; before: number; after: number }[];
  /** Unlabelled rows that the result is least sure of. `index` is the place in `target`. */
  toLabel: (Verdict & { index: number; text: string })[];
}

const JUDGED_TEXTS = 5000;
const MAPPED_TEXTS = 600;
const COMMON_WORDS = 1500;
const LEAST_TEXTS_WITH_WORD = 3;
const LISTED = 20;
/** A smaller change in a word's probability is not worth a reader's time. */
const LEAST_MOVE = 0.1;

async function probabilities(job: Job, model: Classifier, texts: readonly string[]): Promise<Float32Array[]> {
  return (await logitsOfTexts(job, model, texts)).map((logits) => probabilitiesOf(logits));
}

async function verdictsOf(job: Job, model: Classifier, texts: readonly string[]): Promise<Verdict[]> {
  return (await probabilities(job, model, texts)).map((each) => ({
    label: model.labels[largest(each)],
    confidence: Math.max(...each),
  }));
}

async function movedWords(
  job: Job,
  start: Classifier,
  result: Classifier,
  texts: readonly string[],
): Promise<Inspection['words']> {
  if (!result.labels.every((label, c) => label === start.labels[c])) return [];
  // A tree model without a parser cannot read a bare word.
  if (texts.some((text) => plainText(text) !== text)) return [];
  const words = [...(await textsWith(job, texts))]
    .filter(([, count]) => count >= LEAST_TEXTS_WITH_WORD)
    .sort((a, b) => b[1] - a[1])
    .slice(0, COMMON_WORDS)
    .map(([word]) => word);
  const [before, after] = [await probabilities(job, start, words), await probabilities(job, result, words)];
  // What all words share is a change in the model's lean, and not in their meaning.
  const usual = result.labels.map(
    (_, c) => words.map((_, w) => after[w][c] - before[w][c]).sort((a, b) => a - b)[words.length >> 1],
  );
  const moved = words.map((word, w) => {
    const c = largest(after[w]);
    const move = after[w][c] - before[w][c] - Math.max(usual[c], 0);
    return { word, label: result.labels[c], before: before[w][c], after: after[w][c], move };
  });
  const each = Math.ceil(LISTED / result.labels.length);
  return result.labels.flatMap((own) =>
    moved
      .filter(({ label, move }) => label === own && move >= LEAST_MOVE)
      .sort((a, b) => b.move - a.move)
      .slice(0, each)
      .map(({ move: _, ...rest }) => rest),
  );
}

async function mapOf(
  job: Job,
  rows: Omit<Inspection['map'][number], 'x' | 'y'>[],
): Promise<Inspection['map']> {
  if (rows.length === 0) return [];
  const texts = rows.map(({ text }) => plainText(text));
  const places = await principalComponents(
    job,
    await textVectors(job, await bundledFor(job, texts), texts),
    2,
  );
  return rows.map((row, i) => ({ ...row, x: places[i][0], y: places[i][1], text: excerpt(texts[i], 160) }));
}

export async function inspect(
  job: Job,
  task: Task,
  { classifier, start: given }: Outcome,
): Promise<Inspection> {
  const arch = classifier.description.architecture === 'linear' ? 'linear' : undefined;
  const start = await job.open((given ?? (await startOf(job, task, arch))).data);
  const labelled = new Set(task.pool.map(({ text }) => text));
  const sample = unlabelledTexts(job, { ...task, pool: [], settings: { sample: JUDGED_TEXTS } });
  const texts = await classifier.readable(job.stream, sample, job.signal);
  const [before, after] = [await verdictsOf(job, start, texts), await verdictsOf(job, classifier, texts)];
  const judged = texts.map((text, i) => ({ text, ...after[i] }));
  return {
    verdicts: texts.map((_, i) => ({ before: before[i], after: after[i] })),
    map: await mapOf(job, [
      ...job.random
        .shuffled(task.source)
        .slice(0, MAPPED_TEXTS)
        .map(({ text, label }) => ({ domain: 'source' as const, text, label })),
      ...judged.slice(0, MAPPED_TEXTS).map(({ text, label }) => ({ domain: 'target' as const, text, label })),
    ]),
    words: await movedWords(job, start, classifier, texts),
    toLabel: judged
      .filter(({ text }) => !labelled.has(text))
      .sort((a, b) => a.confidence - b.confidence)
      .slice(0, LISTED)
      .map((row) => ({ ...row, index: task.texts.indexOf(row.text), text: plainText(row.text) })),
  };
}
