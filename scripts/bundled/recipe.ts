import type { Row } from '../../src/data/row.js';
import { type AcBiLstmData, EMBEDDING } from '../../src/models/model-data.js';
import { readModelFile } from '../../src/models/model-file.js';
import { modelPath } from '../../src/models/model-path.js';
import type { Language } from '../../src/text/language.js';
import { fitTemperature, largest } from '../../src/training/calibration.js';
import { Job, type JobOptions } from '../../src/training/job.js';
import { split, trainingRows } from '../../src/training/rows.js';
import { type Example, encodeRows, supervise, validate } from '../../src/training/supervise.js';
import { newClassifier, reportOf, type TrainReport } from '../../src/training/train.js';
import { readWordTable, type WordTable, wordTableOf } from '../../src/training/word-table.js';
import { filmTexts, openRows, otherSentences } from '../data/corpora.js';
import { augmenter } from './augment.js';
import { withEmoji } from './emoji.js';
import { phrases } from './phrases.js';
import { quantise } from './quantise.js';
import { taughtSentences, widened } from './teacher.js';

const SENTENCE_ENDS = {
  en: ['.', '..', '!', '!!', '?', '??'],
  zh: ['。', '。。', ',', '!', '!!', '?', '.'],
};

const EPOCHS = 16;
const PHRASES = 6000;
/** Of the film reviews, in each epoch. They are two thirds of the English text, and would crowd out other goods. */
const FILM_SHARE = 0.25;
const RECIPE = {
  patience: EPOCHS,
  batchSize: 128,
  rate: 2e-3,
  embeddingRate: 0,
  decay: 1e-6,
  noise: { words: 0.05, vectors: 0.2, features: 0.15, pooled: 0.3 },
};

interface Options extends JobOptions {
  /** A file of word2vec vectors, in place of the bundled model's. */
  vectors?: string;
  epochs?: number;
  /** Neither the teacher nor the model sees these. */
  without?: readonly Row[];
}

async function wordTable(job: Job, language: Language, vectors?: string): Promise<WordTable> {
  if (vectors === undefined) return wordTableOf((await readModelFile(modelPath(language))) as AcBiLstmData);
  const table = await readWordTable(job, vectors, []);
  return { ...table, vectors: quantise(table.vectors) };
}

function isNeutral({ input, targets }: Required<Example<Int32Array>>): boolean {
  return input.length < 20 && Math.abs(targets[0] - 0.5) < 0.1;
}

export async function bundledRecipe(
  data: string,
  language: Language,
  { vectors, epochs = EPOCHS, without = [], ...options }: Options,
): Promise<{ data: AcBiLstmData; report: TrainReport }> {
  const leftOut = new Set(without.map(({ text }) => text));
  const all = (await openRows(data, language)).filter(({ text }) => !leftOut.has(text));
  const [rows, films] = [trainingRows('data', all), await filmTexts(data)];
  const goods = all.filter(({ text }) => !films.has(text));
  const others = await otherSentences(data, language);
  return Job.run(options, async (job) => {
    const table = await widened(job, language, await wordTable(job, language, vectors));
    const classifier = newClassifier(job, ['negative', 'positive'], table, {});
    // The vectors stay label-free, since `train` starts from them.
    classifier.network.embedding.weight.frozen = true;
    const parts = split(rows, 0.04, job.random);
    const heldBack = new Set(parts.validation.map(({ text }) => text));
    const reviews = await encodeRows(job, classifier, parts.training);
    const validation = await encodeRows(job, classifier, parts.validation);
    const taught = (
      await taughtSentences(
        job,
        language,
        goods.filter(({ text }) => !heldBack.has(text)),
        others,
      )
    ).concat(phrases(language, PHRASES, job.random));
    const inputs = await classifier.encodeAll(
      job.stream,
      taught.map(({ text }) => text),
      {},
    );
    const sentences = taught
      .map(({ targets }, i) => ({ input: inputs[i], label: largest(targets), targets }))
      .filter(({ input }) => input.length > 0);
    const ends = new Set(SENTENCE_ENDS[language].map((end) => table.words.indexOf(end)));
    const result = await supervise(
      job,
      'training',
      classifier,
      { training: reviews, validation },
      {
        ...RECIPE,
        epochs,
        augment: augmenter(
          ends,
          sentences.filter(isNeutral).map(({ input }) => input),
        ),
        draw: async (random) => [
          ...reviews.filter(({ row }) => !films.has(row.text) || random.unit() < FILM_SHARE),
          ...sentences,
        ],
      },
    );
    // Soft targets leave it less sure than it should be, which `supervise` would not mend.
    const goodsOnly = validation.filter(({ row }) => !films.has(row.text));
    classifier.temperature = fitTemperature((await validate(job, classifier, goodsOnly)).scored, 0.5);
    const trained = await classifier.data();
    const tensors = new Map(trained.tensors).set(EMBEDDING, table.vectors);
    return {
      data: withEmoji({ ...trained, tensors }, language),
      report: reportOf(classifier, reviews.length + validation.length, validation.length, result),
    };
  });
}
