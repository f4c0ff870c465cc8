// The public data sets, as docs/accuracy.md lays them out under one folder.
import { join } from 'node:path';
import { readDataset } from '../../src/data/read-dataset.js';
import type { Row } from '../../src/data/row.js';
import type { Language } from '../../src/text/language.js';

export const BENCHMARKS = {
  amazon: ['books', 'dvd', 'electronics', 'kitchen'],
  shopping: ['clothes', 'fruit', 'hotel', 'tablet'],
};

export type Benchmark = keyof typeof BENCHMARKS;
export const LANGUAGE_OF: Record<Benchmark, Language> = { amazon: 'en', shopping: 'zh' };

/** A benchmark domain's labelled set is this many rows from the top of its file. */
const LABELLED_ROWS = 2000;
/** Of those, a target's labelled pool. The rest are its test set. */
export const POOL_ROWS = 400;

export function readSet(data: string, name: string): Promise<Row[]> {
  return readDataset(join(data, `${name}.jsonl.gz`));
}

export async function readSets(data: string, names: string[]): Promise<Row[]> {
  return (await Promise.all(names.map((name) => readSet(data, name)))).flat();
}

/** Each domain's labelled set. */
export async function benchmarkSets(data: string, benchmark: Benchmark): Promise<Row[][]> {
  const sets = await Promise.all(
    BENCHMARKS[benchmark].map((domain) => readSet(data, `${benchmark}/${domain}`)),
  );
  return sets.map((rows) => rows.slice(0, LABELLED_ROWS));
}

/** A domain's labelled rows beyond its labelled set. Their labels may thin them, or train a model for another domain. */
export async function furtherRows(data: string, benchmark: Benchmark, domain: string): Promise<Row[]> {
  if (benchmark === 'shopping') return (await readSet(data, `shopping/${domain}`)).slice(LABELLED_ROWS);
  const domains = await readDataset(join(data, 'general/amazon.jsonl.gz'), { labelColumn: 'domain' });
  return (await readSet(data, 'general/amazon')).filter((_, i) => domains[i].label === domain);
}

export async function unlabelledSet(data: string, benchmark: Benchmark, domain: string): Promise<Row[]> {
  if (benchmark === 'amazon') return readSet(data, `amazon/${domain}.unlabelled`);
  return (await furtherRows(data, benchmark, domain)).map(({ text }) => ({ text }));
}

export async function benchmarkRows(data: string, language: Language): Promise<Row[]> {
  return (await benchmarkSets(data, language === 'en' ? 'amazon' : 'shopping')).flat();
}

/** Every row of a language that is no benchmark's labelled row, nor a copy of one or of an earlier row. */
export async function openRows(data: string, language: Language): Promise<Row[]> {
  const seen = new Set((await benchmarkRows(data, language)).map(({ text }) => text));
  const names =
    language === 'en'
      ? [
          ...['amazon', 'customer_reviews', 'imdb.train', 'imdb.test', 'sst2'].map(
            (name) => `general/${name}`,
          ),
          ...BENCHMARKS.amazon.map((domain) => `amazon/${domain}.unlabelled`),
        ]
      : [...BENCHMARKS.shopping, 'books', 'shampoo'].map((domain) => `shopping/${domain}`);
  return (await readSets(data, names)).filter(({ text }) => !seen.has(text) && seen.add(text));
}

export async function filmTexts(data: string): Promise<Set<string>> {
  return new Set((await readSets(data, ['general/imdb.train', 'general/imdb.test'])).map(({ text }) => text));
}

const chinese = (name: string): string[] =>
  ['train', 'test'].map((part) => `aspect-zh/${name}.${part}.jsonl.gz`);

/** Each one's training file and test file. The XML also has the sentences with no aspect. */
export const ASPECT_SETS = {
  restaurant: ['semeval14/Restaurants_Train_v2.xml.gz', 'semeval14/Restaurants_Test_Gold.xml.gz'],
  laptop: ['semeval14/Laptop_Train_v2.xml.gz', 'semeval14/Laptops_Test_Gold.xml.gz'],
  camera: chinese('camera'),
  car: chinese('car'),
  notebook: chinese('notebook'),
};

export type AspectSet = keyof typeof ASPECT_SETS;

export function readAspectSet(data: string, set: AspectSet, part: 0 | 1): Promise<Row[]> {
  return readDataset(join(data, ASPECT_SETS[set][part]));
}

/** The test sentences whose mentions are all positive or all negative, under that label. */
export async function testSentences(data: string, set: AspectSet): Promise<Row[]> {
  const labels = new Map<string, string>();
  for (const { text, label } of await readAspectSet(data, set, 1))
    if (label) labels.set(text, (labels.get(text) ?? label) === label ? label : 'neutral');
  return [...labels].filter(([, label]) => label !== 'neutral').map(([text, label]) => ({ text, label }));
}

/** From the training files of the aspect sets, which are of domains that the reviews lack. */
export async function otherSentences(data: string, language: Language): Promise<string[]> {
  const sets: AspectSet[] = language === 'en' ? ['restaurant', 'laptop'] : [];
  return (await Promise.all(sets.map((set) => readAspectSet(data, set, 0)))).flat().map(({ text }) => text);
}
