import * as v from 'valibot';
import { callback, signalOption } from '../arguments.js';
import type { FeatureOptions } from '../encoders/cached-features.js';
import type { Encoder } from '../encoders/encoder.js';
import { BiIanClassifier } from '../models/aspects/bi-ian-classifier.js';
import type { Classifier } from '../models/classifier.js';
import { classifierOf } from '../models/load.js';
import { Model } from '../models/model.js';
import type { AcBiLstmData, BiIanData, ModelData } from '../models/model-data.js';
import { WordClassifier } from '../models/word-classifier.js';
import { Random, seedSchema } from '../nn/random.js';
import { type ComputeOptions, computeEntries, type PrecisionChoice } from '../runtime/device.js';
import { getDevice } from '../runtime/get-device.js';
import { Stream } from '../runtime/stream.js';
import { Checkpoints } from './checkpoints.js';
import type { FitOptions, FitProgress } from './fit.js';

/** `train` has the first two, `trainParser` the last two, and `adapt` some of the rest. */
export type Stage =
  | 'training'
  | 'tagger'
  | 'source'
  | 'target'
  | 'final'
  | 'selection'
  | 'self-training'
  | 'distilling'
  | 'segmenter'
  | 'parser';

/** A stage, or one of its equal parts, from 0. */
export type StagePart = Stage | { stage: Stage; part: number; parts: number };

/** An encoder is first fetched, if it is not cached, and then run over the texts. */
export type Progress =
  (FitProgress & { stage: Stage }) | { stage: 'download' | 'encoding'; fraction: number };

export interface JobOptions extends ComputeOptions {
  /** The same seed, data and settings give the same model file on one machine. 0 by default. */
  seed?: number;
  signal?: AbortSignal;
  /** Called after every step. */
  onProgress?(progress: Progress): void;
  /** @internal */
  checkpoints?: Checkpoints;
}

export const jobEntries = {
  ...computeEntries,
  seed: v.optional(seedSchema),
  signal: signalOption,
  onProgress: callback<(progress: Progress) => void>(),
  checkpoints: v.optional(v.instance(Checkpoints)),
};

/** What the stages of one call to `train` or `adapt` share. */
export class Job {
  readonly stream: Stream;
  readonly precision: PrecisionChoice;
  readonly random: Random;
  readonly signal: AbortSignal | undefined;
  readonly #onProgress: JobOptions['onProgress'];
  readonly #checkpoints: Checkpoints | undefined;
  readonly #owned = new Set<{ close(): void }>();

  private constructor({
    device,
    threads,
    precision = 'auto',
    seed = 0,
    signal,
    onProgress,
    checkpoints,
  }: JobOptions) {
    this.#checkpoints = checkpoints;
    this.stream = new Stream(getDevice({ device, threads }));
    this.precision = precision;
    this.random = new Random(seed);
    this.signal = signal;
    this.#onProgress = onProgress;
  }

  /** Whatever happens, frees all that `work` made and did not turn into a model. */
  static async run<T>(options: JobOptions, work: (job: Job) => Promise<T>): Promise<T> {
    const job = new Job(options);
    try {
      return await work(job);
    } finally {
      // After an abort a step is still running, and its memory cannot be given back before it ends.
      await Promise.allSettled([job.stream.read([])]);
      for (const resource of [...job.#owned, job.stream]) resource.close();
      job.stream.device.native.trim();
    }
  }

  /** Parameters that `data` lacks start at random. */
  classifier(data: AcBiLstmData): WordClassifier;
  classifier(data: AcBiLstmData | BiIanData): WordClassifier | BiIanClassifier;
  classifier(data: AcBiLstmData | BiIanData): WordClassifier | BiIanClassifier {
    const [{ device }, options] = [this.stream, { seed: this.random.seed() }];
    return this.own(
      data.architecture === 'bi-ian'
        ? new BiIanClassifier(device, data, options)
        : new WordClassifier(device, data, options),
    );
  }

  /** `data` must be whole. */
  async open(data: ModelData): Promise<Classifier> {
    const { precision, signal } = this;
    return this.own(await classifierOf(this.stream.device, data, { precision, signal }));
  }

  async encoder(source: string): Promise<Encoder> {
    const { Encoder } = await import('../encoders/encoder.js');
    const { device } = this.stream;
    const onDownload = (fraction: number): void => this.#onProgress?.({ stage: 'download', fraction });
    return this.own(
      await Encoder.open(device, device.scoringPrecision(this.precision), source, {
        signal: this.signal,
        onDownload,
      }),
    );
  }

  own<T extends { close(): void }>(resource: T): T {
    this.#owned.add(resource);
    return resource;
  }

  /** For what outlives the job. */
  release<T extends { close(): void }>(resource: T): T {
    this.#owned.delete(resource);
    return resource;
  }

  encodingOptions(): FeatureOptions {
    return {
      signal: this.signal,
      onProgress: (fraction) => this.#onProgress?.({ stage: 'encoding', fraction }),
    };
  }

  model(classifier: Classifier): Model {
    return new Model([this.release(classifier)], this.precision);
  }

  /** With no stage, there is no word of progress. */
  fitOptions(
    where: StagePart | null,
  ): Pick<FitOptions<never>, 'stream' | 'precision' | 'seed' | 'signal' | 'onProgress' | 'checkpoints'> {
    const { stream, precision, signal } = this;
    const onProgress = (progress: FitProgress): void => {
      if (where === null) return;
      const { stage, part, parts } = typeof where === 'string' ? { stage: where, part: 0, parts: 1 } : where;
      this.#onProgress?.({
        stage,
        ...progress,
        epoch: part * progress.epochs + progress.epoch,
        epochs: parts * progress.epochs,
        fraction: (part + progress.fraction) / parts,
      });
    };
    return {
      stream,
      precision,
      signal,
      seed: this.random.seed(),
      onProgress,
      checkpoints: this.#checkpoints,
    };
  }
}
