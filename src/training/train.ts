import * as v from 'valibot';
import { integer, oneOf, optionsOf, parse, real } from '../arguments.js';
import { filePath } from '../data/file-options.js';
import type { Row } from '../data/row.js';
import { layerSize } from '../models/ac-bilstm.js';
import type { Classifier } from '../models/classifier.js';
import type { Model } from '../models/model.js';
import { ARCHITECTURES, type Architecture, EMBEDDING } from '../models/model-data.js';
import type { FitResult } from './fit.js';
import { Job, type JobOptions, jobEntries, type Stage } from './job.js';
import { fromScratch, type Schedule } from './recipes.js';
import { type LabelledRow, labelsOf, split, trainingRows } from './rows.js';
import { encodeRows, supervise } from './supervise.js';
import { startingWordTable, type WordTable } from './word-table.js';

/** How a new network is made. */
export interface NetworkOptions {
  /** A GloVe or word2vec file, `en`, `zh` or `none`. By default, the bundled vectors for the texts' language. */
  vectors?: string;
  /** By default, the vectors' width. Bundled vectors are cut or widened to fit. */
  embeddingSize?: number;
  filters?: number;
  hiddenSize?: number;
}

export interface TrainOptions extends JobOptions, NetworkOptions, Schedule {
  /** Rows without a label are left out. */
  data: readonly Row[];
  arch?: Architecture;
}

export interface TrainReport extends FitResult {
  labels: readonly string[];
  /** Labelled rows, the held-back ones included. */
  rows: number;
  validationRows: number;
  /** On the held-back rows, or null if there were too few to hold any back. */
  accuracy: number | null;
}

export const networkEntries = {
  vectors: v.optional(filePath),
  embeddingSize: v.optional(layerSize),
  filters: v.optional(layerSize),
  hiddenSize: v.optional(layerSize),
};

export const scheduleEntries = {
  epochs: v.optional(integer(1, 10_000)),
  batchSize: v.optional(integer(1, 65_536)),
  learningRate: v.optional(real(1e-12, 1e20)),
};

const trainOptions = optionsOf({
  data: v.unknown(),
  arch: v.optional(oneOf(ARCHITECTURES)),
  ...networkEntries,
  ...scheduleEntries,
  ...jobEntries,
});

const REFERENCE_SIZE = 128;
const VALIDATION_SHARE = 0.1;
/** With fewer rows, moving the pretrained vectors only parts the words that were seen from their unseen kin. */
const ROWS_TO_MOVE_VECTORS = 10_000;

export function newClassifier(
  job: Job,
  labels: readonly string[],
  table: WordTable,
  { filters = REFERENCE_SIZE, hiddenSize = REFERENCE_SIZE }: NetworkOptions,
): Classifier {
  return job.classifier({
    architecture: 'ac-bilstm',
    sizes: {
      embedding: table.vectors.shape[1],
      filters,
      window: 3,
      hidden: hiddenSize,
      attention: hiddenSize,
    },
    labels,
    vocabulary: table.words.join('\n'),
    temperature: 1,
    tensors: new Map([[EMBEDDING, table.vectors]]),
  });
}

export function reportOf(
  classifier: Classifier,
  rows: number,
  validationRows: number,
  result: FitResult,
): TrainReport {
  const accuracy = result.history[result.bestEpoch - 1].validation?.accuracy ?? null;
  return { labels: classifier.labels, rows, validationRows, accuracy, ...result };
}

export async function trainClassifier(
  job: Job,
  stage: Stage,
  rows: readonly LabelledRow[],
  options: NetworkOptions & Schedule,
  laterTexts: readonly string[] = [],
): Promise<{ classifier: Classifier; report: TrainReport }> {
  const labels = labelsOf(stage === 'source' ? 'the source' : 'the training data', rows);
  const parts = split(rows, VALIDATION_SHARE, job.random);
  const texts = { training: parts.training.map(({ text }) => text), later: laterTexts };
  const table = await startingWordTable(job, texts, options.vectors ?? 'auto', options.embeddingSize);
  const classifier = newClassifier(job, labels, table, options);
  if (rows.length < ROWS_TO_MOVE_VECTORS) classifier.network.embedding.weight.frozenRows = table.oldWords;
  const training = await encodeRows(job, classifier, parts.training);
  const validation = await encodeRows(job, classifier, parts.validation);
  const result = await supervise(
    job,
    stage,
    classifier,
    { training, validation },
    fromScratch(training.length, options),
  );
  return { classifier, report: reportOf(classifier, rows.length, validation.length, result) };
}

/** Trains a model on labelled rows of two or more classes. */
export async function train(options: TrainOptions): Promise<{ model: Model; report: TrainReport }> {
  const { data, ...settings } = parse(trainOptions, options, 'options');
  const rows = trainingRows('data', data);
  return Job.run(settings, async (job) => {
    const { classifier, report } = await trainClassifier(job, 'training', rows, settings);
    return { model: job.model(classifier), report };
  });
}
