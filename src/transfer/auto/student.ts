// The model that `auto` trains: a copy of the start where that can be, and otherwise a new one.
import type { Classifier } from '../../models/classifier.js';
import {
  type AcBiLstmData,
  type BiIanData,
  checkpointName,
  EMBEDDING,
  type EncoderId,
  isOverWords,
  judgesAspects,
  type ModelData,
} from '../../models/model-data.js';
import { countWords } from '../../text/vocabulary.js';
import type { Job } from '../../training/job.js';
import {
  fineTuning,
  fromScratch,
  overEncodedMentions,
  overEncoder,
  overMentions,
  selfTraining,
  selfTrainingOverEncoder,
  tuningOverMentions,
} from '../../training/recipes.js';
import type { LabelledRow } from '../../training/rows.js';
import type { Recipe } from '../../training/supervise.js';
import { newClassifier } from '../../training/train.js';
import { startingWordTable, wordsOf } from '../../training/word-table.js';
import { withWords } from '../target-stage.js';
import type { Task } from '../task.js';

/** What there is to learn from. */
export interface Material {
  labels: readonly string[];
  source: readonly LabelledRow[];
  pool: readonly LabelledRow[];
  /** Unlabelled. */
  texts: readonly string[];
  settings: Task['settings'];
}

export interface Student {
  /** A new copy, as it is before any lesson. */
  open(): Promise<Classifier>;
  /** For the labelled rows alone. */
  tuning(rows: number): Recipe<unknown>;
  /** For a round of self-training. */
  round(rows: number): Recipe<unknown>;
  /** For a copy of a network: its weights before any lesson. */
  origin?: ModelData['tensors'];
  /** The share of each class's texts that is learnt from, round by round. */
  shares: readonly number[];
  /**
   * Whether its labels are held to the estimated balance. An encoder parts the classes more exactly than that is
   * known, so its labels stand, and each class counts alike.
   */
  needsBalance: boolean;
}

const textsOf = (rows: readonly LabelledRow[]): string[] => rows.map(({ text }) => text);

/** A network with these word vectors and sizes, or the default ones, that has learnt nothing else. */
async function blankNetwork(
  job: Job,
  like: ModelData,
  material: Material,
): Promise<AcBiLstmData | BiIanData> {
  const { labels, source, pool, texts } = material;
  const vectors = [...like.tensors].filter(([name]) => name === EMBEDDING);
  const later = [...textsOf(source), ...textsOf(pool), ...texts];
  const classifier = isOverWords(like)
    ? job.classifier({ ...like, labels, temperature: 1, balance: undefined, tensors: new Map(vectors) })
    : newClassifier(
        job,
        labels,
        await startingWordTable(job, { training: [], later }, 'auto', undefined),
        {},
      );
  return classifier.data().finally(() => classifier.close());
}

/** `knows` says whether the start's knowledge is worth keeping. */
export async function networkStudent(
  job: Job,
  start: ModelData,
  knows: boolean,
  material: Material,
): Promise<Student> {
  const { source, pool, texts, settings } = material;
  const isCopy = knows && isOverWords(start);
  const repeated = (await countWords(job.stream, [texts], job.signal)).filter(([, count]) => count > 1);
  const { data, oldWords } = await withWords(job, isCopy ? start : await blankNetwork(job, start, material), [
    ...new Set([
      ...(await wordsOf(job, textsOf(isCopy ? pool : [...pool, ...source]))),
      ...repeated.map(([word]) => word),
    ]),
  ]);
  const recipes = judgesAspects(start) ? [overMentions, tuningOverMentions] : [fromScratch, fineTuning];
  return {
    async open() {
      const classifier = job.classifier(data);
      classifier.wordVectors.frozenRows = oldWords;
      return classifier;
    },
    tuning: (rows) => recipes[Number(isCopy)](rows, settings),
    round: (rows) => selfTraining(rows, settings),
    origin: isCopy ? data.tensors : undefined,
    needsBalance: true,
    shares: [0.7, 0.85, 1, 1],
  };
}

async function encoderStudent(
  job: Job,
  start: ModelData,
  knows: boolean,
  material: Material,
): Promise<Student> {
  const { labels, source, pool, texts, settings } = material;
  let data = start;
  const old = start.architecture === 'encoder' ? start.encoder : undefined;
  if (!knows || !old || (settings.encoder !== undefined && settings.from !== undefined)) {
    const { newEncoderClassifier } = await import('../../training/encoder-head.js');
    const name = settings.encoder ?? checkpointName(old as EncoderId);
    const sample = { training: [...textsOf(pool), ...texts], later: textsOf(source) };
    // It stays open, so that its copies share the encoder.
    data = await (
      await newEncoderClassifier(
        job,
        labels,
        sample,
        name,
        judgesAspects(start) ? 'aspect' : (settings.feature ?? old?.feature),
      )
    ).data();
  }
  return {
    open: () => job.open(data),
    tuning: (rows) => (judgesAspects(start) ? overEncodedMentions : overEncoder)(rows, settings),
    round: (rows) => selfTrainingOverEncoder(rows, settings),
    needsBalance: false,
    shares: [0.5, 0.7],
  };
}

export function studentOf(job: Job, start: ModelData, knows: boolean, material: Material): Promise<Student> {
  const overEncoder = material.settings.encoder !== undefined || start.architecture === 'encoder';
  return (overEncoder ? encoderStudent : networkStudent)(job, start, knows, material);
}
