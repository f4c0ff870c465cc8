// What a pretrained encoder passes on to a bundled model: a few more values for each word, and a verdict on each sentence.
import { createHash } from 'node:crypto';
import type { Row } from '../../src/data/row.js';
import { cachedFeatures } from '../../src/encoders/cached-features.js';
import type { Matrix } from '../../src/nn/tensor.js';
import type { Language } from '../../src/text/language.js';
import { sentenceEnds } from '../../src/text/sentences.js';
import { probabilitiesOf } from '../../src/training/calibration.js';
import type { Job } from '../../src/training/job.js';
import { principalComponents } from '../../src/training/principal-components.js';
import { trainingRows } from '../../src/training/rows.js';
import { logitsOfTexts } from '../../src/training/supervise.js';
import { trainClassifier } from '../../src/training/train.js';
import type { WordTable } from '../../src/training/word-table.js';
import { glossOf } from './emoji.js';

const TEACHERS = { en: 'roberta-base', zh: 'bert-base-chinese' };

const [WORD2VEC_WIDTH, COLUMNS] = [128, 32];
/** As the other values of a word vector have. */
const SPREAD = 0.9;
/** Lengths are in UTF-16 units. A longer text costs the teacher more, and teaches less. */
const SAMPLES = {
  en: { rows: { longest: 250, share: 0.6 }, sentences: { longest: 120, share: 0.7 } },
  zh: { rows: { longest: 36, share: 0.35 }, sentences: { longest: 16, share: 0.4 } },
};

/** Of each teacher's log-odds, and of the review's own label, in a sentence's target. */
const WEIGHTS = { reviews: 0.5, sentences: 0.7, label: 0.6 };

/** By a hash, so that runs on different rows share the cached vectors. */
function isSampled(text: string, { longest, share }: { longest: number; share: number }): boolean {
  return text.length <= longest && createHash('md5').update(text).digest()[0] < 256 * share;
}

/**
 * Adds the principal components of the encoder's vector for each word alone. No label enters them, and they tell a
 * word that the reviews hardly use from its opposite, which word2vec does not. The table's int8 codes stay as they are.
 */
export async function widened(
  job: Job,
  language: Language,
  { words, vectors }: WordTable,
): Promise<WordTable> {
  const texts = words.map((word) => `${glossOf(word, language) ?? word}${language === 'en' ? '.' : '。'}`);
  const features = await cachedFeatures(
    await job.encoder(TEACHERS[language]),
    'prompt',
    texts,
    job.encodingOptions(),
  );
  const rows = [...words.keys()].filter((row) => row > 0 && features[row]);
  const components = await principalComponents(
    job,
    rows.map((row) => features[row] as Float32Array),
    COLUMNS,
  );
  const spreads = components[0].map((_, c) =>
    Math.sqrt(components.reduce((sum, each) => sum + each[c] ** 2, 0) / rows.length),
  );
  const { shape, values: codes, scales } = vectors as Required<Matrix>;
  const width = WORD2VEC_WIDTH + COLUMNS;
  const values = new Int8Array(words.length * width);
  for (const row of words.keys())
    values.set(codes.subarray(row * shape[1]).subarray(0, WORD2VEC_WIDTH), row * width);
  for (const [r, row] of rows.entries()) {
    const own = components[r].map((value, c) => Math.round((SPREAD * value) / spreads[c] / scales[row]));
    values.set(
      own.map((code) => Math.max(-127, Math.min(127, code))),
      row * width + WORD2VEC_WIDTH,
    );
  }
  return { words, vectors: { shape: [words.length, width], values, scales } };
}

/** Chinese reviews run their sentences together with commas, so there each clause counts. */
function sentencesOf(text: string, language: Language): string[] {
  if (language === 'zh') return text.split(/[，,。！!？?；;\s]+/);
  const ends = sentenceEnds(text);
  return [0, ...ends].map((start, i) => text.slice(start, ends[i]).trim());
}

export interface Taught {
  text: string;
  targets: Float32Array;
}

/**
 * Judges some sentences of the rows, and all the others. One teacher learns from short reviews. It is sure of itself, and
 * leans one way on a sentence with no verdict. The other learns from the sentences under their reviews' labels, and is
 * even-handed but timid.
 */
export async function taughtSentences(
  job: Job,
  language: Language,
  rows: readonly Row[],
  others: readonly string[],
): Promise<Taught[]> {
  const sample = SAMPLES[language];
  const own = rows
    .flatMap(({ text, label }) => sentencesOf(text, language).map((text) => ({ text, label })))
    .filter(({ text }) => text.length > 1 && isSampled(text, sample.sentences));
  const sentences = [
    ...new Map([...others.map((text) => ({ text })), ...own].map((row: Row) => [row.text, row])).values(),
  ];
  const texts = sentences.map(({ text }) => text);
  const leans: number[][] = [];
  for (const lessons of [rows.filter(({ text }) => isSampled(text, sample.rows)), sentences]) {
    const { classifier } = await trainClassifier(job, 'source', trainingRows('data', lessons), {
      encoder: TEACHERS[language],
    });
    leans.push(
      (await logitsOfTexts(job, classifier, texts)).map(([negative, positive]) => positive - negative),
    );
  }
  return sentences.map(({ text, label }, i) => {
    const prior = label === undefined ? 0 : label === 'positive' ? 1 : -1;
    const lean = WEIGHTS.reviews * leans[0][i] + WEIGHTS.sentences * leans[1][i] + WEIGHTS.label * prior;
    return { text, targets: probabilitiesOf(Float32Array.of(0, lean)) };
  });
}
