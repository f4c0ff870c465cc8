// The vocabulary and word vectors that a network starts from.
import { invalidArgument } from '../arguments.js';
import { readVectorFile } from '../data/vector-file.js';
import { WIDEST_LAYER } from '../models/ac-bilstm.js';
import { type AcBiLstmData, type BiIanData, EMBEDDING, type TreeData } from '../models/model-data.js';
import { readModelFile } from '../models/model-file.js';
import { modelPath } from '../models/model-path.js';
import { add, embedding, repeatRow, scale, squaredNorm } from '../nn/operations.js';
import { Pass } from '../nn/pass.js';
import type { Matrix } from '../nn/tensor.js';
import { addon } from '../runtime/addon.js';
import { isLanguage, mainLanguage } from '../text/language.js';
import { countWords, UNKNOWN_WORD } from '../text/vocabulary.js';
import type { Job } from './job.js';
import { badData } from './rows.js';

export interface WordTable {
  /** `UNKNOWN_WORD` first. */
  words: string[];
  vectors: Matrix;
}

export interface ExtendedTable extends WordTable {
  /** How many leading words had a vector before. */
  oldWords: number;
  /** The bundled model that they came from, if they did. */
  bundled?: AcBiLstmData;
}

export interface Texts {
  /** Every word of these gets a vector. */
  training: readonly string[];
  /** Words of these get one if a vector file has it. */
  later: readonly string[];
}

const DEFAULT_WIDTH = 128;
/** Of a vector file, a model keeps the words of its own texts and this many from the top. */
const COMMON_WORDS = 50_000;
const MOST_NEW_WORDS = 100_000;
/** The paper's range for words that have no vector. */
const NEW_WORD_BOUND = 0.01;
/** The root mean square of the values. Smaller ones fade on their way through the layers, and learn slowly. */
const VECTOR_SCALE = 0.9;

export function wordTableOf(data: AcBiLstmData | BiIanData | TreeData): WordTable {
  return { words: data.vocabulary.split('\n'), vectors: data.tensors.get(EMBEDDING) as Matrix };
}

/** The words of `texts`, commonest first. */
export async function wordsOf(job: Job, texts: readonly string[]): Promise<string[]> {
  return (await countWords(job.stream, [texts], job.signal)).map(([word]) => word);
}

/** Adds the words that `table` lacks, and cuts or widens its rows. What is new starts small and at random. */
export async function extend(
  job: Job,
  table: WordTable,
  words: readonly string[],
  width: number,
): Promise<ExtendedTable> {
  const known = new Set(table.words);
  const all = table.words.concat(words.filter((word) => !known.has(word)).slice(0, MOST_NEW_WORDS));
  const shape = [all.length, width] as const;
  const [old, values] = await Pass.run(job.stream, {}, (pass) => {
    const y = pass.tensor(shape);
    pass.run('uniform', { low: -NEW_WORD_BOUND, high: NEW_WORD_BOUND, seed: job.random.seed(), y });
    return pass.read(pass.upload(table.vectors), y);
  });
  const [rows, oldWidth] = table.vectors.shape;
  for (let row = 0; row < rows; row++) {
    values.set(old.subarray(row * oldWidth, row * oldWidth + Math.min(width, oldWidth)), row * width);
  }
  return { words: all, vectors: { shape, values }, oldWords: rows };
}

/** Centres the vectors on the mean of running text, and gives them one scale whatever trained them. */
async function standardise(job: Job, matrix: Matrix): Promise<Float32Array> {
  const [rows, width] = matrix.shape;
  const pass = new Pass(job.stream);
  try {
    const vectors = pass.upload(matrix);
    // Files list the commonest words first, so by Zipf's law these rows are a sample of running text.
    const sample = Int32Array.from({ length: 1024 }, (_, i) => (rows + 1) ** (i / 1024) - 1);
    const sum = pass.tensor([1, width]);
    pass.run('embeddingBackward', {
      dy: embedding(pass, vectors, pass.indices(sample)),
      ids: pass.indices(new Int32Array(sample.length)),
      dtable: sum,
    });
    const centred = add(pass, vectors, repeatRow(pass, scale(pass, sum, -1 / sample.length), rows));
    const [[squares]] = await pass.read(squaredNorm(pass, [centred]));
    return (
      await pass.read(scale(pass, centred, VECTOR_SCALE / (Math.sqrt(squares / (rows * width)) || 1)))
    )[0];
  } finally {
    pass.close();
  }
}

/** Entries are matched as the tokenizer would fold them, and the first of `Good` and `good` wins. */
export async function readWordTable(job: Job, path: string, wanted: readonly string[]): Promise<WordTable> {
  const missing = new Set(wanted);
  const words = new Set([UNKNOWN_WORD]);
  const { width, values } = await readVectorFile(
    path,
    (entry, rank) => {
      const [word, second] = addon().tokenize(entry).words;
      if (word === undefined || second !== undefined || words.has(word)) return false;
      if (!missing.delete(word) && rank >= COMMON_WORDS) return false;
      words.add(word);
      return true;
    },
    job.signal,
  );
  if (width > WIDEST_LAYER)
    throw badData(`${path} has vectors of width ${width}, and the limit is ${WIDEST_LAYER}`);
  if (wanted.length > 0 && missing.size === wanted.length)
    throw badData(`${path} has a vector for none of the words in the texts`);
  const padded = new Float32Array(words.size * width);
  padded.set(await standardise(job, { shape: [words.size - 1, width], values }), width);
  return { words: [...words], vectors: { shape: [words.size, width], values: padded } };
}

/**
 * `vectors` is `auto`, a bundled language, `none` or a file. The bundled ones are cut to their word2vec part unless
 * `width` says otherwise, as the rest helps only a network that has learnt from far more rows.
 */
export async function startingWordTable(
  job: Job,
  texts: Texts,
  vectors: string,
  width: number | 'whole' | undefined,
): Promise<ExtendedTable> {
  const words = await wordsOf(job, texts.training);
  let bundled: AcBiLstmData | undefined;
  let table: WordTable;
  if (vectors === 'none') {
    table = {
      words: [UNKNOWN_WORD],
      vectors: { shape: [1, DEFAULT_WIDTH], values: new Float32Array(DEFAULT_WIDTH) },
    };
  } else if (vectors === 'auto' || isLanguage(vectors)) {
    const language =
      vectors === 'auto' ? mainLanguage(texts.training.length > 0 ? texts.training : texts.later) : vectors;
    bundled = (await readModelFile(modelPath(language))) as AcBiLstmData;
    table = wordTableOf(bundled);
    width ??= DEFAULT_WIDTH;
  } else {
    table = await readWordTable(job, vectors, words.concat(await wordsOf(job, texts.later)));
    const fileWidth = table.vectors.shape[1];
    if (typeof width === 'number' && width !== fileWidth)
      throw invalidArgument('options.embeddingSize', `${fileWidth}, the width of ${vectors}`, width);
  }
  return {
    ...(await extend(job, table, words, typeof width === 'number' ? width : table.vectors.shape[1])),
    bundled,
  };
}
