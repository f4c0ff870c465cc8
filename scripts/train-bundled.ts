// Trains models/en.safetensors and models/zh.safetensors. models/README.md is their card.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { replaceFile } from '../src/data/replace-file.js';
import { writeVectorFile } from '../src/data/vector-file.js';
import { modelPath } from '../src/models/load.js';
import { EMBEDDING } from '../src/models/model-data.js';
import { encodeModel } from '../src/models/model-file.js';
import type { Random } from '../src/nn/random.js';
import type { Matrix } from '../src/nn/tensor.js';
import { PACKAGE_ROOT } from '../src/runtime/addon.js';
import { LANGUAGES, type Language } from '../src/text/language.js';
import { Job } from '../src/training/job.js';
import { crop } from '../src/training/recipes.js';
import { split, trainingRows } from '../src/training/rows.js';
import { encodeRows, type Recipe, supervise } from '../src/training/supervise.js';
import { newClassifier } from '../src/training/train.js';
import { readWordTable } from '../src/training/word-table.js';
import { word2vec } from '../src/training/word2vec.js';
import { openRows, readSets } from './data/corpora.js';

const SETTINGS = {
  en: { vectorEpochs: 4, epochs: 12, sentenceEnds: ['.', '..', '!', '!!', '?', '??'] },
  zh: { vectorEpochs: 20, epochs: 16, sentenceEnds: ['。', '。。', ',', '!', '!!', '?', '.'] },
};

/** Reads no label. The result is kept in .cache; delete it to train the vectors again. */
async function vectorFile(data: string, language: Language): Promise<string> {
  const path = join(PACKAGE_ROOT, '.cache', `${language}.vectors.bin`);
  if (existsSync(path)) return path;
  const texts = (await openRows(data, language)).map(({ text }) => text);
  // Films are two thirds of the English text, and would crowd out the words of other goods.
  const films = language === 'en' ? await readSets(data, ['general/imdb.train', 'general/imdb.test']) : [];
  const filmTexts = new Set(films.map(({ text }) => text));
  const others = language === 'en' ? texts.filter((text) => !filmTexts.has(text)) : [];
  const options = {
    epochs: SETTINGS[language].vectorEpochs,
    maxWords: 50_000,
    minCount: language === 'en' ? 5 : 3,
  };
  mkdirSync(join(PACKAGE_ROOT, '.cache'), { recursive: true });
  await writeVectorFile(path, await word2vec([texts, others, others], options));
  return path;
}

/** To int8 codes, with a scale for each row. */
function quantise({ shape, values }: Matrix): Matrix {
  const codes = new Int8Array(values.length);
  const scales = Float32Array.from({ length: shape[0] }, (_, r) => {
    const row = Array.from(values.subarray(r * shape[1], (r + 1) * shape[1]));
    const scale = Math.max(...row.map(Math.abs)) / 127;
    codes.set(
      row.map((value) => Math.round(value / (scale || 1))),
      r * shape[1],
    );
    return scale;
  });
  return { shape, values: codes, scales };
}

/**
 * Half the time, one sentence with its review's label. That teaches the model short texts, and that a sentence
 * with no opinion turns up under either label.
 */
function sentenceOrCrop(ends: Set<number>): Recipe['augment'] {
  return (ids: Int32Array, random: Random) => {
    if (random.unit() < 0.5) return crop(ids.length > 300 ? crop(ids, random) : ids, random);
    const starts = [0];
    for (let t = 1; t < ids.length; t++) if (ends.has(ids[t - 1]) && !ends.has(ids[t])) starts.push(t);
    const chosen = random.below(starts.length);
    const sentence = ids.subarray(starts[chosen], starts[chosen + 1]);
    // People leave off the last stop of a short text.
    return sentence.length > 1 && ends.has(sentence[sentence.length - 1]) && random.unit() < 0.5
      ? sentence.subarray(0, -1)
      : sentence;
  };
}

async function trainBundled(data: string, language: Language): Promise<void> {
  const { epochs, sentenceEnds } = SETTINGS[language];
  const vectors = await vectorFile(data, language);
  const rows = trainingRows('data', await openRows(data, language));
  await Job.run({}, async (job) => {
    const { words, vectors: exact } = await readWordTable(job, vectors, []);
    const table = { words, vectors: quantise(exact) };
    const classifier = newClassifier(job, ['negative', 'positive'], table, {});
    // The vectors stay label-free, since `train` starts from them.
    classifier.network.embedding.weight.frozen = true;
    const parts = split(rows, 0.04, job.random);
    const training = await encodeRows(job, classifier, parts.training);
    const validation = await encodeRows(job, classifier, parts.validation);
    const { history, bestEpoch } = await supervise(
      job,
      'training',
      classifier,
      { training, validation },
      {
        epochs,
        patience: epochs,
        batchSize: 64,
        rate: 2e-3,
        embeddingRate: 0,
        decay: 1e-6,
        wordDropout: 0.05,
        dropout: { vectors: 0.1, features: 0.1, pooled: 0.3 },
        augment: sentenceOrCrop(new Set(sentenceEnds.map((end) => words.indexOf(end)))),
      },
    );
    const trained = await classifier.data();
    const tensors = new Map(trained.tensors).set(EMBEDDING, table.vectors);
    await replaceFile(modelPath(language), encodeModel({ ...trained, tensors }));
    const counts = { words: words.length, training: training.length, validation: validation.length };
    console.log(language, { ...counts, bestEpoch, ...history[bestEpoch - 1].validation });
  });
}

new Command('train-bundled')
  .requiredOption('--data <folder>', 'the data sets')
  .addOption(new Option('--language <code...>').choices(LANGUAGES).default(LANGUAGES))
  .action(async ({ data, language }: { data: string; language: Language[] }) => {
    for (const each of language) await trainBundled(data, each);
  })
  .parseAsync();
