// The default settings. docs/accuracy.md says how they were chosen.
import type { Mention } from '../models/aspects/bi-ian.js';
import { NO_NOISE } from '../models/classifier.js';
import { type Forest, sliceForest } from '../models/forest.js';
import type { Random } from '../nn/random.js';
import type { SparseRow } from '../nn/sparse.js';
import type { Recipe } from './supervise.js';

export interface Schedule {
  /** The most passes over the rows. By default, more for fewer rows. */
  epochs?: number;
  batchSize?: number;
  /** Adam's rate after warming up; it then falls to zero. */
  learningRate?: number;
}

const WARM_UP = 0.05;

/** The factor on the learning rate, from the share of training that is done. */
export function warmUpAndDecay(fraction: number): number {
  return Math.min(fraction / WARM_UP, (1 - fraction) / (1 - WARM_UP));
}

/** A random stretch of a fifth or more of a text, so that no one phrase can carry its label. Short texts stay whole. */
export function crop(ids: Int32Array, random: Random): Int32Array {
  const length = Math.min(ids.length, Math.max(24, Math.ceil(ids.length * (0.2 + 0.8 * random.unit()))));
  const start = random.below(ids.length - length + 1);
  return ids.subarray(start, start + length);
}

/** As `crop`, by whole sentences. */
export function cropForest(forest: Forest, random: Random): Forest {
  const all = forest.sentences.length - 1;
  const count = Math.min(all, Math.max(2, Math.ceil(all * (0.2 + 0.8 * random.unit()))));
  const first = random.below(all - count + 1);
  return sliceForest(forest, first, first + count);
}

const SHARED = {
  patience: 8,
  embeddingRate: 3,
  decay: 1e-5,
  augment: crop,
};

export function epochsFor(
  steps: number,
  rows: number,
  batchSize: number,
  least: number,
  most: number,
): number {
  return Math.min(Math.max(Math.round(steps / Math.ceil(rows / batchSize)), least), most);
}

export function fromScratch(
  rows: number,
  { epochs, batchSize = 32, learningRate = 2e-3 }: Schedule,
): Recipe<Int32Array> {
  epochs ??= epochsFor(1200, rows, batchSize, 6, 40);
  return {
    ...SHARED,
    epochs,
    batchSize,
    rate: learningRate,
    noise: { words: 0.1, vectors: 0.4, features: 0.25, pooled: 0.5 },
  };
}

/** Dropout is lighter here: much more than the starting model was trained with undoes what it knows. */
export function fineTuning(
  rows: number,
  { epochs, batchSize = 16, learningRate = 7e-4 }: Schedule,
): Recipe<Int32Array> {
  epochs ??= epochsFor(250, rows, batchSize, 4, 20);
  return {
    ...SHARED,
    epochs,
    batchSize,
    rate: learningRate,
    noise: { words: 0.1, vectors: 0.25, features: 0.15, pooled: 0.4 },
  };
}

/** One round of it. The noise is what makes the network learn more than its own labels. */
export function selfTraining(
  rows: number,
  { epochs = 2, batchSize, learningRate = 1e-3 }: Schedule,
): Recipe<Int32Array> {
  return fromScratch(rows, { epochs, batchSize, learningRate });
}

/** For a linear classifier over an encoder's vectors. */
export function overEncoder(
  rows: number,
  { epochs, batchSize = 32, learningRate = 5e-4 }: Schedule,
): Recipe<Float32Array> {
  epochs ??= epochsFor(2500, rows, batchSize, 4, 200);
  return {
    epochs,
    patience: epochs,
    batchSize,
    rate: learningRate,
    embeddingRate: 0,
    decay: 0.2,
    noise: NO_NOISE,
  };
}

/** A mention's vector is wider, and its classes are closer, than a text's. */
export function overEncodedMentions(rows: number, schedule: Schedule): Recipe<Float32Array> {
  return { ...overEncoder(rows, schedule), decay: 0.07 };
}

/** With thousands more rows, it needs less decay. */
export function selfTrainingOverEncoder(rows: number, schedule: Schedule): Recipe<Float32Array> {
  return { ...overEncoder(rows, schedule), decay: 0.03 };
}

/** A linear SVM with C = 1, whose penalty is the decay. */
export function overTerms(
  rows: number,
  { epochs, batchSize = 256, learningRate = 0.03 }: Schedule,
): Recipe<SparseRow> {
  epochs ??= epochsFor(200, rows, batchSize, 6, 60);
  return {
    epochs,
    patience: epochs,
    batchSize,
    rate: learningRate,
    embeddingRate: 0,
    decay: 1 / rows,
    noise: NO_NOISE,
    hinge: true,
  };
}

export function overTrees(
  rows: number,
  { epochs, batchSize = 32, learningRate = 3e-3 }: Schedule,
): Recipe<Forest> {
  epochs ??= epochsFor(700, rows, batchSize, 6, 40);
  const noise = { words: 0.1, vectors: 0.45, features: 0.2, pooled: 0.4 };
  return { ...SHARED, epochs, batchSize, rate: learningRate, noise, augment: cropForest };
}

/** SSTDF's second stage. A batch counts the target's rows. */
export function jointTraining(
  rows: number,
  { epochs, batchSize = 32, learningRate }: Schedule,
): Recipe<Forest> {
  epochs ??= epochsFor(200, rows, batchSize, 4, 30);
  return { ...overTrees(rows, { epochs, batchSize, learningRate }), outputRate: 3 };
}

/** `knowing` is for a network that starts as a trained classifier, and so needs less training and less restraint. */
export function overMentions(rows: number, schedule: Schedule, knowing = false): Recipe<Mention> {
  const { batchSize = 32, learningRate = knowing ? 3e-3 : 5e-3 } = schedule;
  return {
    ...SHARED,
    epochs: schedule.epochs ?? epochsFor(knowing ? 500 : 700, rows, batchSize, 6, 40),
    batchSize,
    rate: learningRate,
    noise: { words: 0.1, vectors: knowing ? 0.4 : 0.5, features: 0.2, pooled: 0.4 },
    augment: undefined,
    agreement: knowing ? 0 : 0.5,
  };
}

export function tuningOverMentions(rows: number, schedule: Schedule): Recipe<Mention> {
  const { epochs, batchSize, rate } = fineTuning(rows, schedule);
  return overMentions(rows, { epochs, batchSize, learningRate: rate }, true);
}
