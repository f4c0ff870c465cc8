// The transfer of Gong, Lei, Wang and Wang: copy the source model, freeze its word vectors, and fine-tune the
// rest on the target's labelled rows.
import type { Classifier } from '../models/classifier.js';
import { EMBEDDING, type ModelData } from '../models/model-data.js';
import type { Matrix } from '../nn/tensor.js';
import type { Job } from '../training/job.js';
import { fineTuning, type Schedule } from '../training/recipes.js';
import { type LabelledRow, split } from '../training/rows.js';
import { encodeRows, supervise, validate } from '../training/supervise.js';
import { reportOf, type TrainReport } from '../training/train.js';
import { extend, wordsOf, wordTableOf } from '../training/word-table.js';

const VALIDATION_SHARE = 0.2;
/** From this many rows, the held-back ones would add too little to be worth a second run. */
const PLENTY_OF_ROWS = 5000;

/** Keeps the output layer's row for each label that the source has. Others start from zero. */
function withLabels(source: ModelData, labels: readonly string[]): ModelData {
  const { values: weight, shape } = source.tensors.get('output.weight') as Matrix;
  const { values: bias } = source.tensors.get('output.bias') as Matrix;
  const width = shape[1];
  const newWeight = new Float32Array(labels.length * width);
  const newBias = new Float32Array(labels.length);
  for (const [to, label] of labels.entries()) {
    const from = source.labels.indexOf(label);
    if (from < 0) continue;
    newWeight.set(weight.subarray(from * width, (from + 1) * width), to * width);
    newBias[to] = bias[from];
  }
  const tensors = new Map(source.tensors)
    .set('output.weight', { shape: [labels.length, width], values: newWeight })
    .set('output.bias', { shape: [1, labels.length], values: newBias });
  return { ...source, labels, tensors };
}

/** `before` is the source model's accuracy on the held-back rows, if it has all the labels. */
export async function fineTune(
  job: Job,
  source: ModelData,
  rows: readonly LabelledRow[],
  labels: readonly string[],
  schedule: Schedule,
): Promise<{ classifier: Classifier; report: TrainReport; before: number | null }> {
  const table = await extend(
    job,
    wordTableOf(source),
    await wordsOf(
      job,
      rows.map(({ text }) => text),
    ),
    source.sizes.embedding,
  );
  const relabelled = withLabels(source, labels);
  const start = {
    ...relabelled,
    vocabulary: table.words.join('\n'),
    tensors: new Map(relabelled.tensors).set(EMBEDDING, table.vectors),
  };
  function copy(): Classifier {
    const classifier = job.classifier(start);
    // A word that the source never had would otherwise keep a vector that means nothing.
    classifier.network.embedding.weight.frozenRows = table.oldWords;
    return classifier;
  }

  let classifier = copy();
  const parts = split(rows, VALIDATION_SHARE, job.random);
  const training = await encodeRows(job, classifier, parts.training);
  const validation = await encodeRows(job, classifier, parts.validation);
  const comparable = validation.length > 0 && labels.every((label) => source.labels.includes(label));
  const before = comparable ? (await validate(job, classifier, validation)).accuracy : null;

  const recipe = fineTuning(rows.length, schedule);
  const result = await supervise(job, 'target', classifier, { training, validation }, recipe);
  const report = reportOf(classifier, rows.length, validation.length, result);
  if (validation.length > 0 && rows.length < PLENTY_OF_ROWS) {
    // Labels are scarce. Having measured and calibrated without some of them, start again and use them all.
    const { temperature } = classifier;
    classifier.close();
    classifier = copy();
    await supervise(
      job,
      'final',
      classifier,
      { training: training.concat(validation), validation: [] },
      recipe,
    );
    classifier.temperature = temperature;
  }
  return { classifier, report, before };
}
