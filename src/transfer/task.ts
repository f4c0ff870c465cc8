// What every method is given, and what it gives back.
import { invalidArgument, show } from '../arguments.js';
import type { Classifier } from '../models/classifier.js';
import { load } from '../models/load.js';
import { Model } from '../models/model.js';
import { type Architecture, judgesAspects, type ModelData } from '../models/model-data.js';
import { mainLanguage } from '../text/language.js';
import type { TaggedText } from '../training/aspects/rows.js';
import { teachTagger } from '../training/aspects/tagger.js';
import type { Scored } from '../training/calibration.js';
import type { Job } from '../training/job.js';
import { badData, type LabelledRow, listOf, respell } from '../training/rows.js';
import { type TrainReport, trainClassifier } from '../training/train.js';
import type { AdaptOptions, AdaptReport } from './adapt.js';

export interface Task {
  /** Empty if none was given. */
  source: readonly LabelledRow[];
  /** The target's rows that have a label. */
  pool: readonly LabelledRow[];
  /** The text of every target row, by its place. */
  texts: readonly string[];
  /** Where the rows are of aspects: the texts above are then marked mentions, and these are for the tagger. */
  aspects?: { source: readonly TaggedText[]; target: readonly TaggedText[]; skippedRows: number };
  settings: Omit<AdaptOptions, 'source' | 'target'> & { sample: number };
}

export interface Start<Data extends ModelData = ModelData> {
  data: Data;
  /** Null unless it was trained here. */
  report: TrainReport | null;
}

export interface Outcome
  extends Partial<Pick<AdaptReport, 'before' | 'selection' | 'walk' | 'auto' | 'aspects'>> {
  classifier: Classifier;
  report: TrainReport;
  /** The held-back rows, as a model that had not learnt from them scored them. */
  heldBack: readonly Scored[];
  start?: Start;
}

/** The model in `from`, or one of `arch` trained on the source, or the bundled one. */
export async function startOf(
  job: Job,
  { source, texts, aspects, settings }: Task,
  arch: Architecture | undefined = aspects && 'bi-ian',
): Promise<Start> {
  if (settings.from === undefined && source.length > 0) {
    const { classifier, report } = await trainClassifier(job, 'source', source, { ...settings, arch }, texts);
    if (aspects) await teachTagger(job, classifier, aspects.source, settings.vectors);
    return { data: await classifier.data().finally(() => classifier.close()), report };
  }
  const language = mainLanguage(texts);
  if (aspects && language === 'zh' && settings.from === undefined)
    throw badData(
      'there is no bundled Chinese model of aspects; give a source or a starting model, or train on these rows',
    );
  const { from = language, device, threads, signal } = settings;
  const model = from instanceof Model ? from : await load(from, { device, threads, signal });
  try {
    const data = await (aspects && model.knowsAspects ? await model.aspectModel() : model)
      .classifierFor(language)
      .data();
    if (judgesAspects(data) === Boolean(aspects)) return { data, report: null };
    throw badData(
      aspects
        ? "the target's rows have aspects, and the starting model judges whole texts; start from a model of aspects, or leave them out (--no-aspect-column)"
        : "the starting model judges aspects, and the target's rows have none; give each labelled row its aspect",
    );
  } finally {
    if (model !== from) await model.close();
  }
}

/** For a method that works on one architecture only. */
export async function startOfKind<Kind extends Architecture>(
  job: Job,
  task: Task,
  arch: Kind,
): Promise<Start<Extract<ModelData, { architecture: Kind }>>> {
  const { data, report } = await startOf(job, task, arch);
  if (data.architecture === arch) return { data: data as Extract<ModelData, { architecture: Kind }>, report };
  throw invalidArgument(
    'options.from',
    `a model of the architecture ${arch} for this method`,
    data.architecture,
  );
}

/** For a method that trains on both domains at once. */
export function withSourceLabels(
  method: string,
  rows: readonly LabelledRow[],
  labels: readonly string[],
  owner = 'source',
): LabelledRow[] {
  const respelled = respell(rows, labels);
  const stranger = respelled.find(({ label }) => !labels.includes(label));
  if (!stranger) return respelled;
  throw badData(
    `${method} learns only the ${owner}'s labels (${listOf(labels)}), and was given ${show(stranger.label)}; rename it`,
  );
}

/** Distinct texts of the target that have no label, in a random order, and no more than `sample`. */
export function unlabelledTexts(job: Job, { pool, texts, settings }: Task): string[] {
  const distinct = new Set(texts);
  for (const { text } of pool) distinct.delete(text);
  return job.random.shuffled([...distinct].filter((text) => text.trim() !== '')).slice(0, settings.sample);
}
