import * as v from 'valibot';
import { integer, invalidArgument, oneOf, optionsOf, parse, real } from '../arguments.js';
import { filePath } from '../data/file-options.js';
import { labelsToLearn, lineUp } from '../data/polarity.js';
import type { Row } from '../data/row.js';
import { FEATURES, type Feature } from '../encoders/features.js';
import { layerSize } from '../models/ac-bilstm.js';
import type { Classifier } from '../models/classifier.js';
import type { Model } from '../models/model.js';
import { ARCHITECTURES, type Architecture, EMBEDDING, FORMS, type Form } from '../models/model-data.js';
import type { WordClassifier } from '../models/word-classifier.js';
import type { Parameter } from '../nn/tensor.js';
import { newBiIan } from './aspects/learner.js';
import { aspectRows, hasAspects } from './aspects/rows.js';
import { teachTagger } from './aspects/tagger.js';
import type { FitResult } from './fit.js';
import { Job, type JobOptions, jobEntries, type Stage } from './job.js';
import { linearClassifier, newLinearData } from './linear-learner.js';
import {
  fromScratch,
  overEncodedMentions,
  overEncoder,
  overTerms,
  overTrees,
  type Schedule,
} from './recipes.js';
import { checkedRows, type LabelledRow, labelsOf, split, trainingRows } from './rows.js';
import { encodeRows, type Recipe, supervise, withEveryLabel } from './supervise.js';
import { type ExtendedTable, startingWordTable, type Texts, type WordTable } from './word-table.js';

/** How a new network is made. */
export interface NetworkOptions {
  /** A hub name, with an optional `@revision`, or a folder. The model is then a linear classifier over it. */
  encoder?: string;
  /** With `encoder`: what stands for a text. */
  feature?: Feature;
  /** For `tree-renn`: `en`, or a file from `trainParser`. By default `en`, unless every text is CoNLL-U. */
  parser?: string;
  /** For `bi-ian`. By default `positional`. */
  form?: Form;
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
  /** By default `ac-bilstm`, or `bi-ian` for rows that have aspects. */
  arch?: Architecture;
}

export interface TrainReport extends FitResult {
  labels: readonly string[];
  /** Labelled rows, the held-back ones included. */
  rows: number;
  validationRows: number;
  /** On the held-back rows, or null if there were too few to hold any back. */
  accuracy: number | null;
  /** From `train`: how different spellings of one label were merged. */
  labelRules?: string[];
}

export const networkEntries = {
  encoder: v.optional(filePath),
  feature: v.optional(oneOf(FEATURES)),
  parser: v.optional(filePath),
  form: v.optional(oneOf(FORMS)),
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
/** With fewer training rows, moving the pretrained vectors only parts the words that were seen from their unseen kin. */
const ROWS_TO_MOVE_VECTORS = 10_000;

export function newClassifier(
  job: Job,
  labels: readonly string[],
  table: WordTable,
  { filters = REFERENCE_SIZE, hiddenSize = REFERENCE_SIZE }: NetworkOptions,
): WordClassifier {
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

/** A new classifier, and how it learns from a number of rows. */
export interface Learner<Input = unknown> {
  classifier: Classifier<Input>;
  recipe(rows: number): Recipe<Input>;
}

export function refuseOptions<Options extends object>(
  options: Options,
  names: readonly (keyof Options & string)[],
  why: string,
): void {
  const name = names.find((each) => options[each] !== undefined);
  if (name) throw invalidArgument(`options.${name}`, `nothing ${why}`, options[name]);
}

/** `later` is the texts that it will meet afterwards, where they are known. */
export async function newLearner(
  job: Job,
  labels: readonly string[],
  texts: Texts,
  options: NetworkOptions & Schedule & Pick<TrainOptions, 'arch'>,
): Promise<Learner> {
  if (options.encoder !== undefined) {
    const ofAspects = options.arch === 'bi-ian';
    refuseOptions(
      options,
      [
        ...(ofAspects ? ['feature' as const] : (['arch', 'vectors'] as const)),
        'form',
        'parser',
        'embeddingSize',
        'filters',
        'hiddenSize',
      ],
      `with an encoder${ofAspects ? ' for aspects' : ''}`,
    );
    const { newEncoderClassifier } = await import('./encoder-head.js');
    const reading = ofAspects ? 'aspect' : options.feature;
    const classifier = await newEncoderClassifier(job, labels, texts, options.encoder, reading);
    return { classifier, recipe: (rows) => (ofAspects ? overEncodedMentions : overEncoder)(rows, options) };
  }
  refuseOptions(options, ['feature'], 'without an encoder');
  if (options.arch !== 'bi-ian') refuseOptions(options, ['form'], 'except for bi-ian');
  if (options.arch === 'linear') {
    refuseOptions(
      options,
      ['parser', 'vectors', 'embeddingSize', 'filters', 'hiddenSize'],
      'for a linear model',
    );
    const classifier = linearClassifier(job, await newLinearData(job, labels, texts.training));
    return { classifier, recipe: (rows) => overTerms(rows, options) };
  }
  const frozenRows = ({ oldWords }: ExtendedTable): number =>
    texts.training.length < ROWS_TO_MOVE_VECTORS ? oldWords : 0;
  if (options.arch === 'tree-renn') {
    refuseOptions(options, ['filters'], 'for tree-renn');
    const { newTreeClassifier } = await import('./tree-learner.js');
    const { classifier, table } = await newTreeClassifier(job, labels, texts, options);
    classifier.wordVectors.frozenRows = frozenRows(table);
    return { classifier, recipe: (rows) => overTrees(rows, options) };
  }
  refuseOptions(options, ['parser'], 'except for tree-renn');
  if (options.arch === 'bi-ian') {
    refuseOptions(options, ['filters'], 'for bi-ian');
    const { learner, table } = await newBiIan(job, labels, texts, options);
    (learner.classifier.wordVectors as Parameter).frozenRows = frozenRows(table);
    return learner;
  }
  const table = await startingWordTable(job, texts, options.vectors ?? 'auto', options.embeddingSize);
  const classifier = newClassifier(job, labels, table, options);
  classifier.wordVectors.frozenRows = frozenRows(table);
  return { classifier, recipe: (rows) => fromScratch(rows, options) };
}

export async function trainClassifier(
  job: Job,
  stage: Stage,
  rows: readonly LabelledRow[],
  options: NetworkOptions & Schedule & Pick<TrainOptions, 'arch'>,
  laterTexts: readonly string[] = [],
): Promise<{ classifier: Classifier; report: TrainReport }> {
  const labels = labelsOf(stage === 'source' ? 'the source' : 'the training data', rows);
  const parts = split(rows, VALIDATION_SHARE, job.random);
  const texts = { training: parts.training.map(({ text }) => text), later: laterTexts };
  const { classifier, recipe } = await newLearner(job, labels, texts, options);
  const training = withEveryLabel(labels, await encodeRows(job, classifier, parts.training));
  const validation = await encodeRows(job, classifier, parts.validation);
  const result = await supervise(job, stage, classifier, { training, validation }, recipe(training.length));
  return { classifier, report: reportOf(classifier, rows.length, validation.length, result) };
}

/** Trains a model on labelled rows of two or more classes. */
export async function train(options: TrainOptions): Promise<{ model: Model; report: TrainReport }> {
  const { data: given, ...settings } = parse(trainOptions, options, 'options');
  const all = checkedRows('data', given);
  const { rows: data, rules: labelRules } = lineUp('the data', all, labelsToLearn('the data', all, true));
  if (hasAspects(data)) settings.arch ??= 'bi-ian';
  const aspects = settings.arch === 'bi-ian' ? aspectRows('data', data) : undefined;
  const rows = aspects?.labelled ?? trainingRows('data', data);
  return Job.run(settings, async (job) => {
    const { classifier, report } = await trainClassifier(job, 'training', rows, settings);
    if (aspects) await teachTagger(job, classifier, aspects.tagged, settings.vectors);
    return { model: job.model(classifier), report: { ...report, labelRules } };
  });
}
