import type { AcBiLstmData, BiIanData } from '../models/model-data.js';
import { linear } from '../nn/operations.js';
import { Pass } from '../nn/pass.js';
import type { Matrix } from '../nn/tensor.js';
import { runAsync } from '../runtime/steps.js';
import type { Job } from '../training/job.js';
import { type LabelledRow, labelsOf } from '../training/rows.js';

/** Enough rows of a label to tell which of the model's classes it is like. */
const SAMPLE_ROWS = 200;

/** The start's own labels if the rows have no other, and otherwise theirs alone. */
export function labelsFor(known: readonly string[], rows: readonly LabelledRow[]): readonly string[] {
  return rows.every(({ label }) => known.includes(label)) ? known : labelsOf('the target', rows);
}

/** For each label, the share of each of the model's classes in it. */
async function likeness(
  job: Job,
  model: AcBiLstmData | BiIanData,
  labels: readonly string[],
  rows: readonly LabelledRow[],
): Promise<number[][]> {
  const classifier = job.classifier(model);
  const shares: number[][] = [];
  for (const label of labels) {
    if (model.labels.includes(label)) {
      shares.push(model.labels.map((old) => Number(old === label)));
      continue;
    }
    const texts = rows
      .filter((row) => row.label === label)
      .slice(0, SAMPLE_ROWS)
      .map(({ text }) => text);
    const predictions = await runAsync(classifier.predict(job.stream, 'fp32', texts));
    shares.push(
      model.labels.map((old) =>
        predictions.reduce((sum, { probabilities }) => sum + probabilities[old] / texts.length, 0),
      ),
    );
  }
  classifier.close();
  return shares;
}

/**
 * Gives a model other labels. A label that it has keeps its output row. A new one, such as `1` or `bad`, starts
 * from the rows of the classes that the model gives to its texts, so that what the model knows is not lost.
 */
export async function relabel<Data extends AcBiLstmData | BiIanData>(
  job: Job,
  model: Data,
  labels: readonly string[],
  rows: readonly LabelledRow[],
): Promise<Data> {
  if (labels === model.labels) return model;
  const shares = Float32Array.from((await likeness(job, model, labels, rows)).flat());
  const oldWeight = model.tensors.get('output.weight') as Matrix;
  const [weight, bias] = await Pass.run(job.stream, { precision: 'fp32' }, (pass) => {
    const mixture = pass.tensor([labels.length, model.labels.length], shares);
    const mixed = pass.tensor([labels.length, oldWeight.shape[1]]);
    // The kernel for an input's gradient is the plain product `dy × weight`.
    pass.run('linearBackward', {
      x: mixed,
      weight: pass.upload(oldWeight),
      dy: mixture,
      precision: 'fp32',
      dx: mixed,
    });
    return pass.read(mixed, linear(pass, pass.upload(model.tensors.get('output.bias') as Matrix), mixture));
  });
  const tensors = new Map(model.tensors)
    .set('output.weight', { shape: [labels.length, oldWeight.shape[1]], values: weight })
    .set('output.bias', { shape: [1, labels.length], values: bias });
  return { ...model, labels, balance: undefined, tensors };
}
