import type { DropoutRates } from '../models/ac-bilstm.js';
import type { Classifier } from '../models/classifier.js';
import { crossEntropy } from '../nn/operations.js';
import { Adam } from '../nn/optimisers.js';
import type { Random } from '../nn/random.js';
import { batchesByLength, ragged } from '../runtime/ragged.js';
import { runAsync } from '../runtime/steps.js';
import { fitTemperature, logLoss, type Scored } from './calibration.js';
import { diverged, type FitResult, fit, type Validation } from './fit.js';
import type { Job, Stage } from './job.js';
import { badData, type LabelledRow } from './rows.js';

export interface Recipe {
  epochs: number;
  patience: number;
  batchSize: number;
  rate: number;
  /** The word vectors' learning rate, as a multiple of `rate`. */
  embeddingRate: number;
  decay: number;
  /** The share of tokens read as unknown words. */
  wordDropout: number;
  dropout: DropoutRates;
  /** Changes an example each time it is drawn. */
  augment?(ids: Int32Array, random: Random): Int32Array;
}

export interface Example {
  ids: Int32Array;
  label: number;
}

/** Batches are drawn from this many batches' worth of rows, sorted by length. */
const SORTED_BATCHES = 8;
/** A token takes about 14 KB in a training step. */
const MOST_BATCH_TOKENS = 32_768;
const WARM_UP = 0.05;
const CLIP_NORM = 1;

/** Leaves out rows with no token. */
export async function encodeRows(
  job: Job,
  classifier: Classifier,
  rows: readonly LabelledRow[],
): Promise<Example[]> {
  const sequences = await classifier.vocabulary.encodeAll(
    job.stream,
    [rows.map(({ text }) => text)],
    job.signal,
  );
  return rows
    .map(({ label }, i) => ({ ids: sequences[i], label: classifier.labels.indexOf(label) }))
    .filter(({ ids }) => ids.length > 0);
}

async function score(job: Job, classifier: Classifier, examples: readonly Example[]): Promise<Scored[]> {
  const { stream } = job;
  const scored: Scored[] = [];
  await runAsync(
    classifier.forEachOutput(
      stream,
      stream.device.scoringPrecision(job.precision),
      examples,
      (_, logits) => logits,
      ({ label }, values, start) =>
        scored.push({ label, logits: values.subarray(start, start + classifier.labels.length) }),
    ),
  );
  return scored;
}

/** The loss is taken after calibration: the plain one rises with overconfidence while accuracy still improves. */
export async function validate(
  job: Job,
  classifier: Classifier,
  examples: readonly Example[],
): Promise<Required<Validation> & { temperature: number }> {
  const scored = await score(job, classifier, examples);
  const temperature = fitTemperature(scored);
  const right = scored.filter(({ logits, label }) => logits.indexOf(Math.max(...logits)) === label);
  return { loss: logLoss(scored, temperature), accuracy: right.length / scored.length, temperature };
}

/** Random batches whose texts are of like length, so that the BiLSTM's tiles stay full. */
function drawBatches(
  examples: readonly Example[],
  { batchSize: size, augment }: Recipe,
  random: Random,
): Example[][] {
  const shape = { tokens: 0, multiple: size, mostTokens: MOST_BATCH_TOKENS };
  const shuffled = random
    .shuffled(examples)
    .map(({ ids, label }) => ({ ids: augment?.(ids, random) ?? ids, label }));
  const batches: Example[][] = [];
  for (let start = 0; start < shuffled.length; start += size * SORTED_BATCHES) {
    batches.push(...batchesByLength(shuffled.slice(start, start + size * SORTED_BATCHES), shape));
  }
  return random.shuffled(batches);
}

/** Trains the classifier's unfrozen parameters on labelled examples, and calibrates it on the validation ones. */
export async function supervise(
  job: Job,
  stage: Stage,
  classifier: Classifier,
  { training, validation }: { training: readonly Example[]; validation: readonly Example[] },
  recipe: Recipe,
): Promise<FitResult> {
  if (training.length === 0) throw badData('every labelled row has an empty text; check the text column');
  const { network, weights } = classifier;
  const vectors = network.embedding.weight;
  const optimiser = new Adam(
    [
      { parameters: [vectors], rate: recipe.rate * recipe.embeddingRate },
      {
        parameters: weights.parameters.filter((other) => other !== vectors),
        rate: recipe.rate,
        decay: recipe.decay,
      },
    ],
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
      schedule: (fraction) => Math.min(fraction / WARM_UP, (1 - fraction) / (1 - WARM_UP)),
      batches: (random) => drawBatches(training, recipe, random),
      loss(pass, batch) {
        const { ids, offsets } = ragged(batch.map((example) => example.ids));
        const tokens = pass.tokens({
          ids: ids.map((id) => (pass.random.unit() < recipe.wordDropout ? 0 : id)),
          offsets,
        });
        const labels = pass.indices(Int32Array.from(batch, ({ label }) => label));
        return crossEntropy(pass, network.forward(pass, tokens, recipe.dropout), labels);
      },
      validate: validation.length > 0 ? () => validate(job, classifier, validation) : undefined,
    });
    if (!(await weights.areFinite(job.stream))) throw diverged();
    if (validation.length > 0)
      classifier.temperature = (await validate(job, classifier, validation)).temperature;
    return result;
  } finally {
    optimiser.close();
  }
}
