// What the methods that fine-tune a copy of the source's model share.
import type { Classifier } from '../models/classifier.js';
import { type AcBiLstmData, type BiIanData, EMBEDDING, type TreeData } from '../models/model-data.js';
import type { Job } from '../training/job.js';
import { type LabelledRow, type Split, split } from '../training/rows.js';
import { type Example, type Recipe, supervise, validate } from '../training/supervise.js';
import { reportOf } from '../training/train.js';
import { extend, wordTableOf } from '../training/word-table.js';
import type { Outcome } from './task.js';

const VALIDATION_SHARE = 0.2;
/** From this many rows, the held-back ones would add too little to be worth a second run. */
export const PLENTY_OF_ROWS = 5000;

export function holdBack(job: Job, rows: readonly LabelledRow[]): Split {
  return split(rows, VALIDATION_SHARE, job.random);
}

/** A word that the source never had would otherwise keep a vector that means nothing. */
export async function withWords<Data extends AcBiLstmData | BiIanData | TreeData>(
  job: Job,
  data: Data,
  wanted: readonly string[],
): Promise<{ data: Data; oldWords: number }> {
  const { words, vectors, oldWords } = await extend(job, wordTableOf(data), wanted, data.sizes.embedding);
  return {
    data: { ...data, vocabulary: words.join('\n'), tensors: new Map(data.tensors).set(EMBEDDING, vectors) },
    oldWords,
  };
}

interface Start<Input> {
  classifier: Classifier<Input>;
  recipe: Recipe<Input>;
}

/** `first` is a copy of the starting model, and `another` makes a second. */
export async function learnTarget<Input>(
  job: Job,
  { training, validation }: { training: readonly Example<Input>[]; validation: readonly Example<Input>[] },
  first: Start<Input>,
  another: () => Start<Input>,
): Promise<Outcome> {
  const rows = training.length + validation.length;
  if (rows >= PLENTY_OF_ROWS || validation.length === 0) {
    const result = await supervise(job, 'target', first.classifier, { training, validation }, first.recipe);
    return {
      classifier: first.classifier,
      report: reportOf(first.classifier, rows, validation.length, result),
      heldBack: (await validate(job, first.classifier, validation)).scored,
    };
  }

  // Labels are scarce: too few to choose an epoch by, and too precious to leave out. So one run is measured and
  // calibrated on the held-back rows, and a second, just like it, learns from them all.
  const result = await supervise(job, 'target', first.classifier, { training, validation: [] }, first.recipe);
  const { accuracy, temperature, scored } = await validate(job, first.classifier, validation);
  first.classifier.close();
  const { classifier, recipe } = another();
  await supervise(
    job,
    'final',
    classifier,
    { training: training.concat(validation), validation: [] },
    recipe,
  );
  classifier.temperature = temperature;
  return {
    classifier,
    report: { ...reportOf(classifier, rows, validation.length, result), accuracy },
    heldBack: scored,
  };
}
