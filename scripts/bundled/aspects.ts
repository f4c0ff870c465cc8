// Trains models/en-aspects.safetensors. models/README.md is its card.
import { Command } from 'commander';
import { replaceFile } from '../../src/data/replace-file.js';
import type { Mention } from '../../src/models/aspects/bi-ian.js';
import type { Tagger } from '../../src/models/aspects/tagger.js';
import type { Classifier } from '../../src/models/classifier.js';
import { type AcBiLstmData, type BiIanData, EMBEDDING } from '../../src/models/model-data.js';
import { digestOfWords, encodeModel, readModelFile } from '../../src/models/model-file.js';
import { BUNDLED_ASPECTS, modelPath } from '../../src/models/model-path.js';
import type { Parameter } from '../../src/nn/tensor.js';
import { ragged } from '../../src/runtime/ragged.js';
import { runAsync } from '../../src/runtime/steps.js';
import { marked } from '../../src/text/mentions.js';
import { aspectRows } from '../../src/training/aspects/rows.js';
import { teachTagger } from '../../src/training/aspects/tagger.js';
import { largest, probabilitiesOf } from '../../src/training/calibration.js';
import { Job } from '../../src/training/job.js';
import { labelsOf, split } from '../../src/training/rows.js';
import {
  type Example,
  encodeRows,
  logitsOfTexts,
  type Recipe,
  supervise,
} from '../../src/training/supervise.js';
import { newLearner, trainClassifier } from '../../src/training/train.js';
import { readAspectSet, readSets } from '../data/corpora.js';
import { goodsRows } from './goods.js';
import { quantise } from './quantise.js';

const TEACHER = 'roberta-base';
const TAUGHT_MENTIONS = 30_000;
/** In UTF-16 units. Longer sentences cost the teacher most, and teach least. */
const LONGEST_TAUGHT = 160;
const WRITTEN_SENTENCES = 3000;
/** In tokens. */
const LONGEST_CLAUSE = 10;

/** Mentions with the teacher's probabilities for targets. */
async function taughtExamples(job: Job, texts: string[], student: Classifier, teacher: Classifier) {
  const found = await runAsync((student.tagger as Tagger).find(job.stream, 'fp32', texts));
  const all = found.flatMap((spans, t) => spans.map((span) => marked(texts[t], span)));
  const chosen = job.random
    .shuffled(all.filter(({ length }) => length <= LONGEST_TAUGHT))
    .slice(0, TAUGHT_MENTIONS);
  const inputs = await student.encodeAll(job.stream, chosen, {});
  return (await logitsOfTexts(job, teacher, chosen)).map((logits, i) => ({
    input: inputs[i],
    label: largest(logits),
    targets: probabilitiesOf(logits),
  }));
}

/** Often joins a short sentence to a mention's own, as one more clause, so that a verdict must be near to count. */
function withClauses(examples: readonly Example<Mention>[], words: string[]): Recipe<Mention>['augment'] {
  const [stops, joins] = [
    ['.', '!'],
    [',', ',', 'but', 'and', ', but'],
  ].map((each) => each.map((join) => join.split(' ').map((word) => words.indexOf(word))));
  const open = (ids: Int32Array): Int32Array =>
    stops.flat().includes(ids[ids.length - 1]) ? ids.subarray(0, -1) : ids;
  const clauses = examples
    .map(({ input }) => open(input.ids))
    .filter(({ length }) => length <= LONGEST_CLAUSE);
  return (mention, random) => {
    const { ids, from, to } = mention;
    if (ids.length > 2 * LONGEST_CLAUSE || to === ids.length || random.unit() < 0.4) return mention;
    const [clause, join] = [clauses[random.below(clauses.length)], joins[random.below(joins.length)]];
    if (random.unit() < 0.5) return { ids: ragged([open(ids), join, clause]).ids, from, to };
    const shift = clause.length + join.length;
    return { ids: ragged([clause, join, ids]).ids, from: from + shift, to: to + shift };
  };
}

async function trainAspects(job: Job, data: string): Promise<BiIanData> {
  const sets = await Promise.all([readAspectSet(data, 'restaurant', 0), readAspectSet(data, 'laptop', 0)]);
  const real = aspectRows('data', sets.flat());
  const written = aspectRows('goods', goodsRows(WRITTEN_SENTENCES, job.random));
  const parts = split(real.labelled, 0.1, job.random);
  const options = { arch: 'bi-ian', vectors: 'en' } as const;
  // With no training texts it gets no word of its own, and so can borrow the bundled vectors.
  const { classifier, recipe } = await newLearner(
    job,
    labelsOf('data', real.labelled),
    { training: [], later: [] },
    options,
  );
  (classifier.wordVectors as Parameter).frozen = true;
  const reviews = await readSets(data, ['amazon/kitchen.unlabelled', 'amazon/electronics.unlabelled']);
  const texts = reviews.map(({ text }) => text);
  await teachTagger(job, classifier, [...real.tagged, ...written.tagged]);

  const teacher = await trainClassifier(job, 'source', parts.training, { arch: 'bi-ian', encoder: TEACHER });
  const taught = await taughtExamples(job, texts, classifier, teacher.classifier);
  const own = await encodeRows(job, classifier, [...parts.training, ...parts.training, ...written.labelled]);
  const validation = await encodeRows(job, classifier, parts.validation);
  const training = [...own, ...taught];
  const { history, bestEpoch } = await supervise(
    job,
    'training',
    classifier,
    { training, validation },
    {
      ...recipe(training.length),
      batchSize: 64,
      epochs: 10,
      augment: withClauses(
        training as Example<Mention>[],
        (classifier.description as BiIanData).vocabulary.split('\n'),
      ),
      noise: { words: 0.05, vectors: 0.25, features: 0.15, pooled: 0.3 },
    },
  );
  console.log({
    taught: taught.length,
    teacher: teacher.report.accuracy,
    student: history[bestEpoch - 1].validation,
  });
  return classifier.data() as Promise<BiIanData>;
}

new Command('train-bundled-aspects')
  .requiredOption('--data <folder>', 'the data sets')
  .action(async ({ data }: { data: string }) => {
    const trained = await Job.run({}, (job) => trainAspects(job, data));
    const tensors = new Map(
      [...trained.tensors]
        .filter(([name]) => name !== EMBEDDING)
        .map(([name, matrix]) => [name, matrix.shape[0] > 3 ? quantise(matrix) : matrix]),
    );
    const borrowed = digestOfWords((await readModelFile(modelPath('en'))) as AcBiLstmData);
    await replaceFile(
      modelPath(BUNDLED_ASPECTS),
      encodeModel({ ...trained, vocabulary: '', borrowed, tensors }),
    );
  })
  .parseAsync();
