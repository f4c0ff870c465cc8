import * as v from 'valibot';
import { callback, integer, invalidArgument, optionsOf, parse, real, signalOption } from '../arguments.js';
import { SentishiftError, throwIfAborted } from '../errors.js';
import { squaredNorm } from '../nn/operations.js';
import { Optimiser } from '../nn/optimisers.js';
import { Pass } from '../nn/pass.js';
import { Random, seedSchema } from '../nn/random.js';
import type { Tensor } from '../nn/tensor.js';
import { computeEntries, type PrecisionChoice } from '../runtime/device.js';
import { Stream } from '../runtime/stream.js';
import type { Checkpoints } from './checkpoints.js';

export interface Validation {
  /** Lower is better. It chooses the epoch. */
  loss: number;
  accuracy?: number;
}

export interface Epoch {
  /** The mean of its steps' losses. */
  loss: number;
  validation?: Validation;
}

export interface FitProgress {
  /** From 1. */
  epoch: number;
  epochs: number;
  /** The share of all the planned steps that is done. */
  fraction: number;
  loss: number;
  /** After the previous epoch. */
  validation?: Validation;
}

export interface FitOptions<Batch> {
  stream: Stream;
  optimiser: Optimiser;
  epochs: number;
  /** Called at the start of each epoch, which counts from 1. */
  batches(random: Random, epoch: number): readonly Batch[] | Promise<readonly Batch[]>;
  loss(pass: Pass, batch: Batch): Tensor;
  /** Called after each epoch. With it, the parameters end as they were after the best one. */
  validate?(): Promise<Validation>;
  /** A later epoch counts as the better unless its validation loss is above the lowest by more than this share. */
  tolerance?: number;
  /** Stops this many epochs after the best one. */
  patience?: number;
  /** The factor on the learning rates, from the share of training that is done. */
  schedule?(fraction: number): number;
  precision?: PrecisionChoice;
  seed?: number;
  signal?: AbortSignal;
  onProgress?(progress: FitProgress): void;
  /** @internal */
  checkpoints?: Checkpoints;
  /** @internal What `batches` carries from one epoch to the next, which a checkpoint must hold too. */
  carried?: Float64Array;
}

export interface FitResult {
  history: Epoch[];
  /** The epoch whose parameters were kept, from 1. */
  bestEpoch: number;
}

/** All that changes from epoch to epoch. After the last, only the parameters are among the values. */
interface Saved extends FitResult {
  lowest: number;
  random: number;
  steps: number[];
  values: Float32Array[];
  carried: Float64Array | undefined;
}

const optionsSchema = optionsOf({
  stream: v.instance(Stream),
  optimiser: v.custom((value) => value instanceof Optimiser, 'an optimiser'),
  epochs: integer(1, 1e9),
  batches: v.function(),
  loss: v.function(),
  validate: callback(),
  patience: v.optional(integer(1, 1e9)),
  tolerance: v.optional(real(0, 1e9)),
  schedule: callback(),
  precision: computeEntries.precision,
  seed: v.optional(seedSchema),
  signal: signalOption,
  onProgress: callback(),
  checkpoints: v.optional(v.unknown()),
  carried: v.optional(v.unknown()),
});

export function diverged(): SentishiftError {
  return new SentishiftError(
    'DIVERGED',
    'training diverged: its numbers are no longer finite; lower the learning rate',
  );
}

/** The training loop. */
export async function fit<Batch>(options: FitOptions<Batch>): Promise<FitResult> {
  parse(optionsSchema, options, 'options');
  const { stream, optimiser, epochs, precision, patience = Infinity, tolerance = 0, signal } = options;
  let random = new Random(options.seed ?? 0);
  let history: Epoch[] = [];

  async function trainEpoch(epoch: number): Promise<number> {
    const batches = await options.batches(random, epoch);
    const fractionAt = (step: number): number => (epoch - 1 + step / batches.length) / epochs;
    const startStep = async (step: number): Promise<Float32Array[]> =>
      Pass.run(stream, { training: true, precision, seed: random.seed() }, (pass) => {
        const loss = options.loss(pass, batches[step]);
        pass.backward(loss);
        optimiser.step(pass, options.schedule?.(fractionAt(step + 0.5)));
        return pass.read(loss);
      });

    let total = 0;
    let next = batches.length > 0 ? startStep(0) : undefined;
    for (let step = 1; next; step++) {
      const current = next;
      // The next step is queued before this one's loss is awaited, so the device never waits for JavaScript.
      next = step < batches.length ? startStep(step) : undefined;
      next?.catch(() => {});
      const [[loss]] = await current;
      if (!Number.isFinite(loss)) throw diverged();
      throwIfAborted(signal);
      total += loss;
      const validation = history.at(-1)?.validation;
      options.onProgress?.({ epoch, epochs, fraction: fractionAt(step), loss: total / step, validation });
    }
    return total / Math.max(batches.length, 1);
  }

  const parameters = optimiser.groups.flatMap((group) => group.parameters).filter(({ frozen }) => !frozen);
  const storage = new Pass(stream);
  const copy = (from: Tensor[], to: Tensor[]): void => {
    for (const [i, a] of from.entries()) storage.run('combine', { a, alpha: 1, beta: 0, y: to[i] });
  };
  try {
    throwIfAborted(signal);
    const best = parameters.map(({ shape }) => storage.tensor(shape));
    let bestEpoch = 0;
    let lowest = Infinity;
    const isOver = (): boolean => history.length === epochs || history.length - bestEpoch >= patience;
    const states = optimiser.states(stream);
    const changing = (): Tensor[] =>
      isOver()
        ? parameters
        : [...parameters, ...states.flatMap(({ tensors }) => tensors), ...(options.validate ? best : [])];
    const snapshot = async (): Promise<Saved> => ({
      ...{ history, bestEpoch, lowest, random: random.state, carried: options.carried },
      steps: states.map(({ steps }) => steps),
      values: await storage.read(...changing()),
    });
    const checkpoint = options.checkpoints?.next<Saved>(
      `${options.seed} ${await storage.read(squaredNorm(storage, parameters))}`,
    );
    const saved = await checkpoint?.load();
    if (saved) {
      ({ history, bestEpoch, lowest } = saved);
      random = new Random(saved.random);
      options.carried?.set(saved.carried ?? []);
      for (const [i, state] of states.entries()) state.steps = saved.steps[i];
      Pass.run(stream, {}, (pass) =>
        copy(
          changing().map(({ shape }, i) => pass.tensor(shape, saved.values[i])),
          changing(),
        ),
      );
    }

    while (!isOver()) {
      const epoch = history.length + 1;
      const loss = await trainEpoch(epoch);
      const validation = await options.validate?.();
      if (options.validate && typeof validation?.loss !== 'number') {
        throw invalidArgument('the result of validate', 'an object with a loss', validation);
      }
      history.push(validation ? { loss, validation } : { loss });
      if (validation && !Number.isFinite(validation.loss)) throw diverged();
      lowest = Math.min(lowest, validation?.loss ?? Infinity);
      if (!validation || validation.loss <= lowest + tolerance * Math.abs(lowest)) bestEpoch = epoch;
      if (validation && bestEpoch === epoch && !isOver()) copy(parameters, best);
      if (bestEpoch < epoch && isOver()) copy(best, parameters);
      await checkpoint?.save(snapshot, isOver());
    }
    await storage.read();
    return { history, bestEpoch };
  } finally {
    storage.close();
  }
}
