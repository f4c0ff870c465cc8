/** What the benchmark asks of a contender. Those in Python follow the same contract. */

export const REFERENCE_SIZE = { embedding: 300, filters: 128, hidden: 128, attention: 128 } as const;
/** `rows` in each of the two sets. */
export const MMD_SIZE = { rows: 2048, width: 256 } as const;
export const TREE_SIZE = { trees: 512, words: 20, width: 128 } as const;
export const HEAD_SIZE = { rows: 2000, width: 768, classes: 2 } as const;
export const ADAM = { rate: 1e-3, beta1: 0.9, beta2: 0.999, epsilon: 1e-8 } as const;

export const DEVICES = ['cpu', 'cuda'] as const;
export type DeviceKind = (typeof DEVICES)[number];

export type Precision = 'fp32' | 'bf16' | 'fp16' | 'int8';

/** In G operations a second, a multiply-add counting as two. */
export type Peak = Partial<Record<Precision, number>>;

/**
 * What is done to one batch, and the output that is checked:
 * - `score`: probabilities, [texts, classes].
 * - `aspects`: Bi-IAN's probabilities, [mentions, classes].
 * - `train`: one Adam step on every weight, with no dropout, clipping or decay; the loss before the step.
 * - `bilstm`: the BiLSTM alone, over `bilstmInputs`; its states, [tokens, 2H].
 * - `bilstm-backward`: that, then the gradients of the sum of all states, for the weights and the inputs;
 *   the inputs' gradient, [tokens, F].
 * - `mmd`: between the halves of `x`, as `mmd` in the library does by default; the value, then its gradient.
 * - `tree`: as `tree` in the library, then backward from `dy`; the gradients of `x`, `left` and `right`.
 * - `similarity-head`: the gradient of each row's cross-entropy under a linear layer, from `x` and `labels`;
 *   each one's dot with the direction, then each one's squared norm.
 * - `similarity-model`: the same for each text, over every weight of the reference model. The direction is a
 *   copy of the weights.
 * - `encode`: every layer of a BERT, from token ids; the last states, [tokens, width].
 * - `parse`: words, tags and trees, from strings; for each word, its text and sentence counted from 0, its start
 *   and end in UTF-16 units, and its head as in CoNLL-U.
 *
 * `kernel-inputs.ts` writes the tensors of `mmd`, `tree` and `similarity-head`. These start on the device.
 */
export type Task =
  | (typeof LSTM_TASKS)[number]
  | (typeof KERNEL_TASKS)[number]
  | 'similarity-model'
  | 'aspects'
  | 'encode'
  | 'parse';
export const LSTM_TASKS = ['score', 'train', 'bilstm', 'bilstm-backward'] as const;
export const KERNEL_TASKS = ['mmd', 'tree', 'similarity-head'] as const;

export interface Example {
  text: string;
  ids: number[];
  /** 0 for negative, 1 for positive. */
  label: number;
  /** For `aspects`: the mention's place in the text, and among the ids. */
  span?: { start: number; end: number };
  from?: number;
  to?: number;
}

/**
 * Settings for the warm-up to choose among, the likeliest value first. The benchmark itself knows three:
 * - `batchTokens` has it sort the texts, longest first, into batches of at most that many tokens with padding.
 * - `layout: 'padded'` declares a form that is exact only for texts of equal length.
 * - `threads` is varied only on small cases.
 */
export type Choices = Record<string, (string | number)[]>;
export type Settings = Record<string, string | number>;

export interface Job {
  task: Task;
  /** The reference model's file, a file of a kernel's tensors, a checkpoint's folder, or a bundled model's name. */
  model: string;
  /** Without a `batchTokens` setting, one batch in the case's own order, except in training. A kernel's is empty. */
  batches: Example[][];
  settings: Settings;
}

export interface Runner {
  precision: Precision;
  /** The timed part. It must not return or resolve before the batch's work is done. */
  run(batch: number): unknown;
  /** The output of the `run(batch)` just before. Not timed. */
  output(batch: number): ArrayLike<number> | Promise<ArrayLike<number>>;
  close?(): unknown;
}

export interface Contender {
  version: string;
  peak?(): Peak | Promise<Peak>;
  /** It is asked only about the tasks that `entrants.ts` lists for it. */
  choices(task: Task): Choices;
  /** Starts from the weights in the file every time. Not timed. */
  prepare(job: Job): Runner | Promise<Runner>;
}

export interface Setup {
  variant: string;
  device: DeviceKind;
  /** There is no real card: a peer that is asked for `cuda` runs its GPU forms on the CPU. */
  rehearsal: boolean;
  threads: number;
}

/** Each file named in `entrants.ts` exports one of these as `open`. */
export type Open = (setup: Setup) => Contender | Promise<Contender>;

/** Reviews as the token ids of one model. */
export interface Corpus {
  model: string;
  reviews: Example[];
  /** The start of an example, with at most this many tokens. */
  cut(example: Example, length: number): Example;
}

/** This machine lacks what a case needs. The case is listed as missing, and the run goes on. */
export class Unavailable extends Error {}
