import { invalidArgument, optionsOf, parse, signalOption } from '../arguments.js';
import { isConllu } from '../data/conllu.js';
import { SentishiftError, throwIfAborted } from '../errors.js';
import type { Precision } from '../runtime/addon.js';
import type { Device, PrecisionChoice } from '../runtime/device.js';
import { runBlocking, type Steps } from '../runtime/steps.js';
import type { Stream } from '../runtime/stream.js';
import { LANGUAGES, type Language, languageOf } from '../text/language.js';
import { isText, notText } from '../text/tokenize.js';
import {
  type Aspect,
  type AspectPrediction,
  type AspectQuery,
  checkedQuery,
  costOfQuery,
  predictAspects,
} from './aspects/predict.js';
import type { Classifier, Prediction } from './classifier.js';
import { EXPLAINED_AT_ONCE, type Explanation, explain } from './explain.js';
import type { EncoderId, ModelData } from './model-data.js';
import { encodeModel } from './model-file.js';
import { savePath } from './model-path.js';
import { pipeline } from './pipeline.js';
import { costOf, MOST_CHUNK, Scheduler } from './scheduler.js';

export interface PredictOptions {
  signal?: AbortSignal;
}

const DEFAULT_QUEUE_LIMIT = 1_000_000;

export const predictOptions = optionsOf({ signal: signalOption });

/** A copy, so that the caller may reuse its array while we work. */
export function checkedTexts(input: unknown): string[] {
  if (!Array.isArray(input)) {
    if (isText(input)) return [input];
    throw typeof input === 'string'
      ? notText('text', input)
      : invalidArgument('text', 'a string or an array of them', input);
  }
  const bad = input.findIndex((text) => !isText(text));
  if (bad >= 0) throw notText(`texts[${bad}]`, input[bad]);
  return input.slice();
}

/** Scores texts. Get one from `load`, `train` or `adapt`. */
export class Model {
  readonly labels: readonly string[];
  readonly device: Device['kind'];
  readonly threads: number;
  readonly precision: Precision;
  readonly architecture: ModelData['architecture'];
  /** The pretrained checkpoint that it reads texts with, if it has one. */
  readonly encoder: EncoderId | null;
  readonly #device: Device;
  /** One, or one for each of `LANGUAGES`. */
  readonly #classifiers: readonly Classifier[];
  readonly #scheduler: Scheduler<string, Prediction>;
  /** One for each classifier, as the parts of a text must not go to another language's. */
  readonly #explainers: Scheduler<string, Prediction>[];
  readonly #aspects: Scheduler<AspectQuery, AspectPrediction[]> | undefined;
  /** The bundled English model leaves aspects to the bundled aspect model, which is loaded on first use. */
  readonly #loadCompanion: (() => Promise<Model>) | undefined;
  #companion: Promise<Model> | undefined;
  /** Calls that may yet give the schedulers work. */
  readonly #pending = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(
    classifiers: readonly Classifier[],
    precision: PrecisionChoice,
    queueLimit = DEFAULT_QUEUE_LIMIT,
    loadCompanion?: () => Promise<Model>,
  ) {
    const [
      {
        weights: { device },
        description,
        effort,
      },
    ] = classifiers;
    this.architecture = description.architecture;
    this.encoder = 'encoder' in description ? { ...description.encoder } : null;
    this.labels = classifiers[0].labels;
    this.device = device.kind;
    this.threads = device.threads;
    this.precision = device.scoringPrecision(precision);
    this.#device = device;
    this.#classifiers = classifiers;
    this.#scheduler = new Scheduler(
      device,
      queueLimit,
      effort,
      (stream, texts) => this.#score(stream, texts),
      costOf,
    );
    if (classifiers[0].tagger) {
      this.#aspects = new Scheduler(
        device,
        queueLimit,
        effort,
        (stream, queries) => predictAspects(classifiers[0], stream, this.precision, queries),
        costOfQuery,
      );
    }
    this.#loadCompanion = loadCompanion;
    this.#explainers = classifiers.map(
      (each) =>
        new Scheduler(
          device,
          queueLimit + EXPLAINED_AT_ONCE,
          effort,
          (stream, texts) => each.predict(stream, this.precision, texts),
          costOf,
        ),
    );
  }

  /** Works off the event loop. Calls made at the same time share batches. */
  predict(text: string, options?: PredictOptions): Promise<Prediction>;
  predict(texts: readonly string[], options?: PredictOptions): Promise<Prediction[]>;
  async predict(
    input: string | readonly string[],
    options?: PredictOptions,
  ): Promise<Prediction | Prediction[]> {
    this.#checkOpen();
    const signal = options === undefined ? undefined : parse(predictOptions, options, 'options').signal;
    const texts = checkedTexts(input);
    this.#checkWhole(texts);
    throwIfAborted(signal);
    const predictions = texts.length === 0 ? [] : await this.#scheduler.submit(texts, signal);
    return typeof input === 'string' ? predictions[0] : predictions;
  }

  /** Works on the calling thread, which gives the lowest latency. */
  predictSync(text: string): Prediction;
  predictSync(texts: readonly string[]): Prediction[];
  predictSync(input: string | readonly string[]): Prediction | Prediction[] {
    this.#checkOpen();
    const texts = checkedTexts(input);
    this.#checkWhole(texts);
    const predictions: Prediction[] = [];
    for (let start = 0, end = 0; start < texts.length; start = end) {
      for (let cost = 0; cost < MOST_CHUNK && end < texts.length; ) cost += costOf(texts[end++]);
      predictions.push(...runBlocking(this.#score(this.#device.blockingStream, texts.slice(start, end))));
    }
    return typeof input === 'string' ? predictions[0] : predictions;
  }

  /** One prediction for each text, in order. It reads only a little ahead, so memory stays bounded. */
  async *predictStream(
    texts: Iterable<string> | AsyncIterable<string>,
    options: PredictOptions = {},
  ): AsyncGenerator<Prediction, void> {
    this.#checkOpen();
    const { signal } = parse(predictOptions, options, 'options');
    if (
      typeof texts !== 'object' ||
      texts === null ||
      !(Symbol.iterator in texts || Symbol.asyncIterator in texts)
    ) {
      throw invalidArgument('texts', 'an iterable of strings', texts);
    }
    let index = 0;
    const groups = pipeline(texts, {
      process: (group) => this.predict(group, { signal }),
      costOf(text) {
        if (!isText(text)) throw notText(`texts[${index}]`, text);
        index++;
        return costOf(text);
      },
      groupCost: MOST_CHUNK,
      groupsAhead: this.chunksAhead,
      signal,
    });
    for await (const predictions of groups) {
      for (const prediction of predictions) {
        throwIfAborted(signal);
        yield prediction;
      }
    }
  }

  /** The prediction, with each word's weight for or against its label. */
  async explain(text: string, options: PredictOptions = {}): Promise<Explanation> {
    this.#checkOpen();
    const { signal } = parse(predictOptions, options, 'options');
    if (!isText(text)) throw notText('text', text);
    const classifier = this.classifierFor(languageOf(text));
    if (this.architecture === 'tree-renn' && isConllu(text)) {
      throw invalidArgument('text', 'plain text, as a word cannot be left out of a given tree', text);
    }
    this.#checkWhole([text]);
    const scheduler = this.#explainers[this.#classifiers.indexOf(classifier)];
    const work = explain(text, async (texts) => {
      throwIfAborted(signal);
      return scheduler.submit(texts, signal);
    });
    return this.#track(work);
  }

  /**
   * One result for each mention, in the text's order, and then one for each aspect that the text lacks. With no
   * `aspects`, a tagger finds them. In an array, a text may bring its own.
   */
  predictAspects(
    text: string,
    aspects?: readonly Aspect[],
    options?: PredictOptions,
  ): Promise<AspectPrediction[]>;
  predictAspects(
    texts: readonly (string | AspectQuery)[],
    aspects?: readonly string[],
    options?: PredictOptions,
  ): Promise<AspectPrediction[][]>;
  async predictAspects(
    input: string | readonly (string | AspectQuery)[],
    aspects?: readonly Aspect[],
    options?: PredictOptions,
  ): Promise<AspectPrediction[] | AspectPrediction[][]> {
    this.#checkOpen();
    const signal = options === undefined ? undefined : parse(predictOptions, options, 'options').signal;
    const queries = Array.isArray(input)
      ? Array.from(input, (each, i) => checkedQuery(`texts[${i}]`, each, aspects))
      : [checkedQuery('text', input, aspects)];
    throwIfAborted(signal);
    const answer = (model: Model): Promise<AspectPrediction[][]> | [] =>
      queries.length === 0
        ? []
        : (model.#aspects as Scheduler<AspectQuery, AspectPrediction[]>).submit(queries, signal);
    const results = await (this.#aspects ? answer(this) : this.#track(this.aspectModel().then(answer)));
    throwIfAborted(signal);
    return Array.isArray(input) ? results : results[0];
  }

  /** @internal Whether `predictAspects` works. */
  get knowsAspects(): boolean {
    return Boolean(this.#aspects ?? this.#loadCompanion);
  }

  /** @internal The one that does the work of `predictAspects`. */
  async aspectModel(): Promise<Model> {
    this.#checkOpen();
    if (this.#aspects) return this;
    if (!this.#loadCompanion) {
      const fix = 'train one on rows that have aspects, or use the bundled English model';
      throw new SentishiftError('INVALID_ARGUMENT', `this model judges whole texts, not aspects; ${fix}`);
    }
    this.#companion ??= this.#loadCompanion();
    return this.#companion;
  }

  /** @internal Names the files that it was loaded from, by their content. */
  get fingerprint(): string {
    return this.#classifiers.map(({ checksum }) => checksum).join();
  }

  /** @internal How far a stream of texts must run ahead to keep every thread busy. */
  get chunksAhead(): number {
    return 2 * this.threads + 2;
  }

  /** Writes one safetensors file. An existing file is replaced only once the new one is whole. */
  async save(path: string): Promise<void> {
    if (this.#classifiers.length > 1) {
      throw new SentishiftError(
        'INVALID_ARGUMENT',
        "this is two bundled models; to save one, load('en') or load('zh')",
      );
    }
    const data = await this.classifierFor('en').data();
    const { replaceFile } = await import('../data/replace-file.js');
    await replaceFile(savePath(path), encodeModel(data));
  }

  /** Frees the model's memory, after the predictions already asked for. Otherwise the garbage collector does. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      await Promise.allSettled(this.#pending);
      const companion = await this.#companion?.catch(() => undefined);
      await Promise.all(
        [this.#scheduler, this.#aspects, companion, ...this.#explainers].map((each) => each?.close()),
      );
      for (const classifier of this.#classifiers) classifier.close();
      this.#device.native.trim();
    })();
    return this.#closing;
  }

  /** @internal */
  classifierFor(language: Language): Classifier {
    this.#checkOpen();
    return this.#classifiers[LANGUAGES.indexOf(language)] ?? this.#classifiers[0];
  }

  #checkOpen(): void {
    if (this.#closing) throw new SentishiftError('CLOSED', 'the model is closed');
  }

  #checkWhole(texts: readonly string[]): void {
    if (this.#aspects) {
      const fix = 'use predictAspects, or the aspects command';
      throw new SentishiftError('INVALID_ARGUMENT', `this model judges aspects, not whole texts; ${fix}`);
    }
    this.#classifiers[0].check(texts);
  }

  #track<T>(work: Promise<T>): Promise<T> {
    this.#pending.add(work);
    return work.finally(() => this.#pending.delete(work));
  }

  *#score(stream: Stream, texts: readonly string[]): Steps<Prediction[]> {
    if (this.#classifiers.length === 1)
      return yield* this.#classifiers[0].predict(stream, this.precision, texts);
    const languages = texts.map(languageOf);
    const predictions = new Array<Prediction>(texts.length);
    for (const [c, language] of LANGUAGES.entries()) {
      const own = texts.filter((_, i) => languages[i] === language);
      if (own.length === 0) continue;
      const results = yield* this.#classifiers[c].predict(stream, this.precision, own);
      for (let i = 0, taken = 0; i < texts.length; i++)
        if (languages[i] === language) predictions[i] = results[taken++];
    }
    return predictions;
  }
}
