// The share of each class among unlabelled texts.

import type { Classifier } from '../../models/classifier.js';
import { add, meanPool, repeatRow, scale, softmax } from '../../nn/operations.js';
import { Pass } from '../../nn/pass.js';
import { largest, probabilitiesOf } from '../../training/calibration.js';
import type { Job } from '../../training/job.js';
import { mean } from '../../training/mean.js';
import { logitsOfTexts } from '../../training/supervise.js';
import { type Estimate, fromHalves } from './halves.js';

/** A model's view of unlabelled texts. */
export interface Opinion {
  /** Calibrated, for each text. */
  logits: readonly Float32Array[];
  /** The share of each class among the texts. */
  balance: readonly number[];
}

/** How far a model leans to one class, in log-odds: in a domain that is new to it, and once tuned there. */
const LEAN = { new: 0.6, tuned: 0.4 };

/** For a very rare class, the second estimate falls short by about this share. */
const SHORTFALL = 0.3;
const ITERATIONS = 60;
/** No class is taken to be rarer than this share of its usual one, so that none dies out. */
const LEAST_RATIO = 0.1;
/** Low enough that the mean probabilities are the shares of the labels. */
const NEARLY_HARD = 0.2;

/** EM runs away with a weak model. So the change is at most this many times what the model's own labels show. */
const MOST_STRETCH = 3;
const PRECISE_VARIANCE = 0.1;

const rangeOf = (values: Iterable<number>): number => Math.max(...values) - Math.min(...values);

const normalised = (values: readonly number[]): number[] => {
  const total = values.reduce((a, b) => a + b);
  return values.map((value) => value / total);
};

/** The usual shares after these changes in their logarithms. A change within its error mostly does not count. */
function discounted(
  usual: readonly number[],
  changes: ArrayLike<number> & Iterable<number>,
  variance: number,
): number[] {
  const size = rangeOf(changes);
  const believed = size ** 4 / (size ** 4 + (4 * variance) ** 2 + 1e-12);
  return normalised(usual.map((share, c) => share * Math.exp(believed * changes[c])));
}

/** What the shares among a sample of `rows` say of the whole. */
export function fromSample(usual: readonly number[], shares: readonly number[], rows: number): number[] {
  const changes = shares.map((share, c) => Math.log(share / usual[c]));
  return discounted(
    usual,
    changes,
    usual.reduce((sum, share) => sum + 1 / (share * rows), 0),
  );
}

/** Repeats `offsets = next(the mean of softmax((logits + offsets) / temperature), offsets)`. */
async function iterate(
  job: Job,
  logits: readonly Float32Array[],
  temperature: number,
  next: (mean: number, offset: number, c: number) => number,
): Promise<Float32Array> {
  const classes = logits[0].length;
  const storage = new Pass(job.stream);
  try {
    const all = storage.rows(logits);
    const whole = storage.offsets(Int32Array.of(0, all.rows));
    let offsets = new Float32Array(classes);
    for (let i = 0; i < ITERATIONS; i++) {
      const [means] = await Pass.run(job.stream, { precision: 'fp32' }, (pass) => {
        const shifted = add(pass, all, repeatRow(pass, pass.tensor([1, classes], offsets), all.rows));
        return pass.read(meanPool(pass, softmax(pass, scale(pass, shifted, 1 / temperature)), whole));
      });
      offsets = offsets.map((offset, c) => next(means[c], offset, c));
    }
    return offsets;
  } finally {
    storage.close();
  }
}

/** How far the estimate of the classes' log-odds moves for each unit of bias in the logits. */
function sensitivity(logits: readonly Float32Array[]): number {
  const rows = logits.map((each) => probabilitiesOf(each));
  const impurity = (shares: Float32Array): number =>
    shares.reduce((sum, share) => sum + share * (1 - share), 0);
  const means = rows[0].map((_, c) => mean(rows.map((row) => row[c])));
  const doubt = mean(rows.map(impurity));
  const ratio = doubt / Math.max(impurity(means) - doubt, 1e-9);
  // A skewed target raises the ratio too, without making the model any weaker.
  return Math.min(ratio, Math.max(1.5, ratio / 2));
}

/**
 * Saerens, Latinne and Decaestecker's EM, from the calibrated logits of a model that learnt from classes with the
 * shares `usual`. In a new domain a model leans to one class, by about `lean` in log-odds, which EM takes for a
 * change of balance. So a `second` estimate is weighed in, and a change within the joint error is mostly discounted.
 */
async function estimateBalance(
  job: Job,
  logits: readonly Float32Array[],
  usual: readonly number[],
  lean: number,
  second?: Estimate,
): Promise<number[]> {
  const changes = await iterate(job, logits, 1, (mean, _, c) =>
    Math.log(Math.max(mean / usual[c], LEAST_RATIO)),
  );
  const counts = usual.map(() => 1);
  for (const each of logits) counts[largest(each)]++;
  const distance = (shares: number[]): number =>
    rangeOf(shares.map((share, c) => Math.log(share / usual[c])));
  const reach = (MOST_STRETCH * distance(counts)) / (rangeOf(changes) || 1);
  if (reach < 1) changes.set(changes.map((change) => reach * change));
  const gain = sensitivity(logits);
  let variance = (lean * gain) ** 2 + (4 * (1 + gain) ** 2) / logits.length;
  if (second) {
    const usualOdds = Math.log(usual[1] / usual[0]);
    const logOdds = usualOdds + changes[1] - changes[0];
    const shortfall = SHORTFALL * Math.min(Math.abs(logOdds), 1.5 * Math.abs(second.logOdds));
    const weight = variance / (variance + second.variance + shortfall ** 2);
    changes[1] += weight * (second.logOdds - logOdds);
    variance *= 1 - weight;
  }
  const estimate = discounted(usual, changes, variance);

  // To be nearer the usual shares than the model's own labels are is to say that it leans. If the target is skewed
  // after all, that does much harm, so it takes a precise second estimate.
  const own = normalised(counts);
  if (distance(estimate) >= distance(own)) return estimate;
  const trust = second ? Math.min((PRECISE_VARIANCE / second.variance) ** 2, 1) : 0.5;
  return normalised(own.map((share, c) => share ** (1 - trust) * estimate[c] ** trust));
}

export async function opinionOf(
  job: Job,
  model: Classifier,
  texts: readonly string[],
  domain: keyof typeof LEAN,
): Promise<Opinion> {
  const logits = await logitsOfTexts(job, model, texts);
  // An encoder is sure enough without, and would take too long over the halves.
  const halvesHelp = model.labels.length === 2 && model.description.architecture !== 'encoder';
  const second = halvesHelp ? await fromHalves(job, model, texts) : undefined;
  return { logits, balance: await estimateBalance(job, logits, model.balance, LEAN[domain], second) };
}

/** What to add to each class's logits so that the labels come in these shares. */
export function offsetsFor(
  job: Job,
  logits: readonly Float32Array[],
  balance: readonly number[],
): Promise<Float32Array> {
  const step = (ratio: number): number => Math.max(Math.min(0.5 * Math.log(ratio), 0.3), -0.3);
  return iterate(job, logits, NEARLY_HARD, (mean, offset, c) => offset + step(balance[c] / mean));
}

export async function balanced(
  job: Job,
  logits: readonly Float32Array[],
  balance: readonly number[],
): Promise<Float32Array[]> {
  const offsets = await offsetsFor(job, logits, balance);
  return logits.map((each) => each.map((logit, c) => logit + offsets[c]));
}
