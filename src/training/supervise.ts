import { show } from '../arguments.js';
import { throwIfAborted } from '../errors.js';
import type { Classifier, Noise } from '../models/classifier.js';
import { add, scale, softLoss, softmax } from '../nn/operations.js';
import { Adam } from '../nn/optimisers.js';
import type { Pass } from '../nn/pass.js';
import type { Random } from '../nn/random.js';
import type { Tensor } from '../nn/tensor.js';
import { batchesByLength } from '../runtime/ragged.js';
import { runAsync } from '../runtime/steps.js';
import { fitTemperature, largest, logLoss, type Scored } from './calibration.js';
import { diverged, type FitResult, fit, type Validation } from './fit.js';
import type { Job, StagePart } from './job.js';
import { warmUpAndDecay } from './recipes.js';
import { badData, type LabelledRow } from './rows.js';

export interface Recipe<Input> {
  epochs: number;
  patience: number;
  batchSize: number;
  rate: number;
  /** The word vectors' learning rate, as a multiple of `rate`. */
  embeddingRate: number;
  /** The output layer's, likewise. */
  outputRate?: number;
  decay: number;
  noise: Noise;
  /** A linear SVM's loss, in place of cross-entropy. */
  hinge?: boolean;
  /** Runs each batch twice, and takes this share of each run's target from the other's prediction (as in R-Drop). */
  agreement?: number;
  /** Changes an example each time it is drawn. */
  augment?(input: Input, random: Random): Input;
  /** In place of the batch's cross-entropy. */
  loss?(pass: Pass, batch: readonly Example<Input>[]): Tensor;
  /** An epoch's examples, where they are not simply the training ones. */
  draw?(random: Random, epoch: number): Promise<readonly Example<Input>[]>;
  /** What `draw` carries from one epoch to the next. */
  carried?: Float64Array;
}

export interface Example<Input> {
  input: Input;
  label: number;
  /** In place of the label: each class's share of it, times the example's weight. */
  targets?: Float32Array;
}

export interface RowExample<Input> extends Example<Input> {
  row: LabelledRow;
}

/** Batches are drawn from this many batches' worth of rows, sorted by length. */
const SORTED_BATCHES = 8;
/** A token takes about 14 KB in a training step. */
const MOST_BATCH_TOKENS = 32_768;
const CLIP_NORM = 1;
/** Queueing more would hold up the event loop. */
const SCORED_AT_ONCE = 2048;

/** Leaves out rows with no token. */
export async function encodeRows<Input>(
  job: Job,
  classifier: Classifier<Input>,
  rows: readonly LabelledRow[],
): Promise<RowExample<Input>[]> {
  const inputs = await classifier.encodeAll(
    job.stream,
    rows.map(({ text }) => text),
    job.encodingOptions(),
  );
  return rows
    .map((row, i) => ({ input: inputs[i], label: classifier.labels.indexOf(row.label), row }))
    .filter(({ input }) => classifier.sizeOf(input) > 0);
}

/** A class whose rows were all left out would stay in the model, and never be predicted. */
export function withEveryLabel<T extends Example<unknown>>(labels: readonly string[], examples: T[]): T[] {
  const present = new Set(examples.map(({ label }) => label));
  const lost = labels.find((_, label) => !present.has(label));
  if (lost === undefined) return examples;
  throw badData(`no row labelled ${show(lost)} has a text that the model can read; check the text column`);
}

/** Each input's logits, before the temperature. An empty one's are zeros. */
export async function logitsOf<Input>(
  job: Job,
  classifier: Classifier<Input>,
  inputs: readonly Input[],
): Promise<Float32Array[]> {
  const { stream } = job;
  const classes = classifier.labels.length;
  const all = new Array<Float32Array>(inputs.length).fill(new Float32Array(classes));
  const items = inputs
    .map((input, place) => ({ input, place }))
    .filter(({ input }) => classifier.sizeOf(input) > 0);
  for (let first = 0; first < items.length; first += SCORED_AT_ONCE) {
    throwIfAborted(job.signal);
    await runAsync(
      classifier.forEachOutput(
        stream,
        stream.device.scoringPrecision(job.precision),
        items.slice(first, first + SCORED_AT_ONCE),
        (_, logits) => logits,
        ({ place }, values, start) => {
          all[place] = values.subarray(start, start + classes);
        },
      ),
    );
  }
  return all;
}

/** Calibrated, for each text. */
export async function logitsOfTexts(
  job: Job,
  classifier: Classifier,
  texts: readonly string[],
): Promise<Float32Array[]> {
  const inputs = await classifier.encodeAll(job.stream, texts, job.encodingOptions());
  return (await logitsOf(job, classifier, inputs)).map((each) =>
    each.map((logit) => logit / classifier.temperature),
  );
}

export interface Measured extends Required<Validation> {
  temperature: number;
  scored: Scored[];
}

/** The loss is taken after calibration: the plain one rises with overconfidence while accuracy still improves. */
export function measure(scored: Scored[], leastTemperature: number): Measured {
  const temperature = fitTemperature(scored, leastTemperature);
  const right = scored.filter(({ logits, label }) => largest(logits) === label);
  return { loss: logLoss(scored, temperature), accuracy: right.length / scored.length, temperature, scored };
}

export async function validate<Input>(
  job: Job,
  classifier: Classifier<Input>,
  examples: readonly Example<Input>[],
): Promise<Measured> {
  const logits = await logitsOf(
    job,
    classifier,
    examples.map(({ input }) => input),
  );
  return measure(
    examples.map(({ label }, i) => ({ label, logits: logits[i] })),
    classifier.leastTemperature,
  );
}

/** No row is left out, so that two models can be compared row by row. */
export async function validateRows(
  job: Job,
  classifier: Classifier,
  rows: readonly LabelledRow[],
): Promise<Measured> {
  const texts = rows.map(({ text }) => text);
  const inputs = await classifier.encodeAll(job.stream, texts, job.encodingOptions());
  return validate(
    job,
    classifier,
    rows.map(({ label }, i) => ({ input: inputs[i], label: classifier.labels.indexOf(label) })),
  );
}

function lossOf<Input>(
  pass: Pass,
  classifier: Classifier<Input>,
  batch: readonly Example<Input>[],
  { noise, hinge, agreement }: Recipe<Input>,
): Tensor {
  const inputs = batch.map(({ input }) => input);
  const logits = classifier.logits(pass, inputs, noise);
  const all = new Float32Array(logits.rows * logits.columns);
  for (const [row, { label, targets }] of batch.entries()) {
    if (targets) all.set(targets, row * logits.columns);
    else all[row * logits.columns + label] = 1;
  }
  const targets = pass.tensor(logits.shape, all);
  if (!agreement) return softLoss(pass, logits, targets, hinge);
  const again = classifier.logits(pass, inputs, noise);
  const half = (own: Tensor, other: Tensor): Tensor =>
    softLoss(
      pass,
      own,
      add(pass, scale(pass, targets, (1 - agreement) / 2), scale(pass, softmax(pass, other), agreement / 2)),
    );
  return add(pass, half(logits, again), half(again, logits));
}

/** Random batches whose texts are of like length, so that the BiLSTM's tiles stay full. */
function drawBatches<Input>(
  classifier: Classifier<Input>,
  examples: readonly Example<Input>[],
  { batchSize: size, augment }: Recipe<Input>,
  random: Random,
): Example<Input>[][] {
  const shape = { tokens: 0, multiple: size, mostTokens: MOST_BATCH_TOKENS };
  const shuffled = random
    .shuffled(examples)
    .map((example) => (augment ? { ...example, input: augment(example.input, random) } : example));
  const batches: Example<Input>[][] = [];
  for (let start = 0; start < shuffled.length; start += size * SORTED_BATCHES) {
    batches.push(
      ...batchesByLength(shuffled.slice(start, start + size * SORTED_BATCHES), shape, ({ input }) =>
        classifier.sizeOf(input),
      ),
    );
  }
  return random.shuffled(batches);
}

/** Trains the classifier's unfrozen parameters on labelled examples, and calibrates it on the validation ones. */
export async function supervise<Input>(
  job: Job,
  stage: StagePart | null,
  classifier: Classifier<Input>,
  { training, validation }: { training: readonly Example<Input>[]; validation: readonly Example<Input>[] },
  recipe: Recipe<Input>,
): Promise<FitResult> {
  if (training.length === 0) throw badData('every labelled row has an empty text; check the text column');
  const { weights, wordVectors: vectors } = classifier;
  const rateOf = (name: string, parameter: Tensor): number =>
    parameter === vectors ? recipe.embeddingRate : name.startsWith('output.') ? (recipe.outputRate ?? 1) : 1;
  const optimiser = new Adam(
    [...weights.byName].map(([name, parameter]) => ({
      parameters: [parameter],
      rate: recipe.rate * rateOf(name, parameter),
      decay: parameter === vectors ? 0 : recipe.decay,
    })),
    { clipNorm: CLIP_NORM },
  );
  try {
    const result = await fit({
      ...job.fitOptions(stage),
      optimiser,
      epochs: recipe.epochs,
      patience: recipe.patience,
      // About the noise in the loss. Within it, a later epoch's lower learning rate makes it the safer choice.
      tolerance: 2 / Math.sqrt(validation.length || 1),
      schedule: warmUpAndDecay,
      carried: recipe.carried,
      batches: async (random, epoch) =>
        drawBatches(classifier, (await recipe.draw?.(random, epoch)) ?? training, recipe, random),
      loss: (pass, batch) => recipe.loss?.(pass, batch) ?? lossOf(pass, classifier, batch, recipe),
      validate:
        validation.length > 0
          ? async () => {
              const { loss, accuracy } = await validate(job, classifier, validation);
              return { loss, accuracy };
            }
          : undefined,
    });
    if (!(await weights.areFinite(job.stream))) throw diverged();
    const counts = classifier.labels.map(() => 1);
    for (const { label } of training) counts[label]++;
    classifier.balance = counts.map((count) => count / (training.length + counts.length));
    if (validation.length > 0)
      classifier.temperature = (await validate(job, classifier, validation)).temperature;
    return result;
  } finally {
    optimiser.close();
  }
}
