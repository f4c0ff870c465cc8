import { optionsOf, parse } from '../arguments.js';
import type { Sentence } from '../data/conllu.js';
import { filePath } from '../data/file-options.js';
import { SentishiftError, throwIfAborted } from '../errors.js';
import { ParserCore, type ParserData } from '../parser/parser-core.js';
import { type ComputeOptions, computeEntries, type Device, type PrecisionChoice } from '../runtime/device.js';
import { deviceFor } from '../runtime/get-device.js';
import { mainLanguage } from '../text/language.js';
import { checkedTexts, type PredictOptions, predictOptions } from './model.js';
import { checkWeights, encodeModel, invalidModel, readStoredFile } from './model-file.js';
import { parserPath, savePath } from './model-path.js';
import { costOf, Scheduler } from './scheduler.js';

/** It spends about this many times as long in JavaScript, for each character, as AC-BiLSTM does. */
export const PARSER_EFFORT = 8;

/** Splits texts into sentences and words, and gives each word its tag, head and relation. */
export class Parser {
  readonly #core: ParserCore;
  readonly #scheduler: Scheduler<string, Sentence[]>;
  readonly #isBundled: boolean;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(core: ParserCore, choice: PrecisionChoice, isBundled = false) {
    const { device } = core.weights;
    const precision = device.scoringPrecision(choice);
    this.#core = core;
    this.#isBundled = isBundled;
    this.#scheduler = new Scheduler(
      device,
      Infinity,
      PARSER_EFFORT,
      (stream, texts) => core.parse(stream, precision, texts),
      costOf,
    );
  }

  /** Each sentence is a tree with one root. */
  parse(text: string, options?: PredictOptions): Promise<Sentence[]>;
  parse(texts: readonly string[], options?: PredictOptions): Promise<Sentence[][]>;
  async parse(
    input: string | readonly string[],
    options: PredictOptions = {},
  ): Promise<Sentence[] | Sentence[][]> {
    this.#checkOpen();
    const { signal } = parse(predictOptions, options, 'options');
    const texts = checkedTexts(input);
    if (this.#isBundled && mainLanguage(texts) === 'zh') {
      throw new SentishiftError(
        'INVALID_DATA',
        'these texts are Chinese, and the bundled parser is for English; train one on a Chinese treebank',
      );
    }
    throwIfAborted(signal);
    const documents = texts.length === 0 ? [] : await this.#scheduler.submit(texts, signal);
    return typeof input === 'string' ? documents[0] : documents;
  }

  async save(path: string): Promise<void> {
    this.#checkOpen();
    const data = await this.#core.data();
    const { replaceFile } = await import('../data/replace-file.js');
    await replaceFile(savePath(path), encodeModel(data));
  }

  /** Frees its memory, after the work already asked for. Otherwise the garbage collector does. */
  close(): Promise<void> {
    this.#closing ??= this.#scheduler.close().then(() => this.#core.close());
    return this.#closing;
  }

  #checkOpen(): void {
    if (this.#closing) throw new SentishiftError('CLOSED', 'the parser is closed');
  }
}

/** `name` is `en` or a file. */
export async function readParser(name: string): Promise<ParserData> {
  const path = parserPath(name);
  const data = await readStoredFile(path);
  if (data.architecture !== 'parser') throw invalidModel(path, new Error('it is a classifier, not a parser'));
  return data;
}

export async function loadParserCore(device: Device, name: string): Promise<ParserCore> {
  const data = await readParser(name);
  try {
    const core = new ParserCore(device, data, { complete: true });
    await checkWeights([core.weights], data.tensors.size);
    return core;
  } catch (error) {
    throw invalidModel(parserPath(name), error);
  }
}

/** Loads the bundled English parser, or a file from `trainParser`. */
export async function loadParser(name = 'en', options: ComputeOptions = {}): Promise<Parser> {
  const { precision, ...where } = parse(optionsOf(computeEntries), options, 'options');
  return new Parser(
    await loadParserCore(deviceFor('scoring', where), parse(filePath, name, 'name')),
    precision,
    name === 'en',
  );
}
