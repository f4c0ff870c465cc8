import * as v from 'valibot';
import { integer, invalidArgument, oneOf, optionsOf, parse, real } from '../arguments.js';
import { filePath } from '../data/file-options.js';
import type { Row } from '../data/row.js';
import { Model } from '../models/model.js';
import { hasAspects } from '../training/aspects/rows.js';
import { type Calibration, calibrationOf, judgedAt } from '../training/calibration.js';
import { Job, type JobOptions, jobEntries } from '../training/job.js';
import type { Schedule } from '../training/recipes.js';
import { badData, groupOf, labelsOf, trainingRows } from '../training/rows.js';
import {
  type NetworkOptions,
  networkEntries,
  refuseOptions,
  scheduleEntries,
  type TrainReport,
} from '../training/train.js';
import type { AspectReport } from './aspects.js';
import type { AutoReport } from './auto/auto.js';
import type { SelectionReport } from './gds.js';
import type { WalkReport } from './graph-walk/graph-walk.js';
import type { Inspection } from './inspection/inspect.js';
import { lineUpLabels } from './line-up.js';
import { HALVES, METHODS, type Method } from './methods.js';
import type { Outcome, Task } from './task.js';

/** The network options apply only with `source`. The schedule applies to every stage. */
export interface AdaptOptions extends JobOptions, NetworkOptions, Schedule {
  /** The user's own domain. Rows need no label. */
  target: readonly Row[];
  /** Labelled rows of other domains. */
  source?: readonly Row[];
  /** The starting model, or its name for `load`. It is left unchanged. With no `source` or `from`, the bundled one. */
  from?: Model | string;
  method?: Method;
  /** For `auto` and `graph-walk`: the most unlabelled texts to learn from, and source rows to repeat. 20,000 by default. */
  sample?: number;
  /** For `auto` with an encoder: teaches an AC-BiLSTM from it, and returns that. */
  distill?: boolean;
  /** For `sstdf`: the weight of the target's loss. For `graph-walk`: the share of common terms that are pivots. */
  alpha?: number;
  /** For `sstdf`: the weight of the distance between the domains. For `graph-walk`: the source's share in a step. */
  beta?: number;
  /** For `graph-walk`: uses only this half of it. */
  only?: (typeof HALVES)[number];
  /** Adds `inspection` to the report, which `reportPage` needs. */
  inspect?: boolean;
}

export interface AdaptReport {
  method: Method;
  /** How the labels of the source and the target were lined up, where they differed. */
  labelRules: string[];
  /** Training on the source alone, if that was a stage of its own. */
  source: TrainReport | null;
  /** The stages that used the target. Its accuracy is that of a model that had not seen the held-back rows. */
  target: TrainReport;
  /** The starting model's accuracy on those same rows; null if there are none, or it lacks a label. */
  before: number | null;
  /** On the held-back rows, which also set the temperature. */
  calibration: Calibration | null;
  auto: AutoReport | null;
  /** From `gds`: what became of each source row. */
  selection: SelectionReport | null;
  walk: WalkReport | null;
  aspects: AspectReport | null;
  inspection: Inspection | null;
}

const adaptOptions = optionsOf({
  target: v.unknown(),
  source: v.optional(v.unknown()),
  from: v.optional(v.union([v.instance(Model), filePath], 'a model, or the name of one')),
  method: v.optional(oneOf(METHODS), 'auto'),
  sample: v.optional(integer(100, 10_000_000)),
  distill: v.optional(v.boolean()),
  alpha: v.optional(real(0, 1000)),
  beta: v.optional(real(0, 1000)),
  only: v.optional(oneOf(HALVES)),
  inspect: v.optional(v.boolean()),
  ...networkEntries,
  ...scheduleEntries,
  ...jobEntries,
});

const DEFAULT_SAMPLE = 20_000;
const NETWORK = Object.keys(networkEntries) as (keyof NetworkOptions)[];
/** The options that only some methods take. */
const PARTICULAR = ['encoder', 'sample', 'distill', 'alpha', 'beta', 'only'] as const;

interface Traits {
  options: (typeof PARTICULAR)[number][];
  needs: ('source' | 'labels')[];
  /** Whether it can use a source's rows beside a model of them. */
  takesBoth: boolean;
  load(): Promise<(job: Job, task: Task) => Promise<Outcome>>;
}

const TRAITS: Record<Method, Traits> = {
  auto: {
    options: ['encoder', 'sample', 'distill'],
    needs: [],
    takesBoth: true,
    load: async () => (await import('./auto/auto.js')).auto,
  },
  'ac-bilstm': {
    options: [],
    needs: ['labels'],
    takesBoth: false,
    load: async () => (await import('./ac-bilstm.js')).fineTune,
  },
  gds: {
    options: ['encoder'],
    needs: ['source', 'labels'],
    takesBoth: false,
    load: async () => (await import('./gds.js')).gds,
  },
  'graph-walk': {
    options: ['sample', 'alpha', 'beta', 'only'],
    needs: ['source'],
    takesBoth: false,
    load: async () => (await import('./graph-walk/graph-walk.js')).graphWalk,
  },
  sstdf: {
    options: ['alpha', 'beta'],
    needs: ['source', 'labels'],
    takesBoth: true,
    load: async () => (await import('./sstdf.js')).sstdf,
  },
};

/** Refuses what the method would ignore, and asks for what it lacks. */
function checkSettings(method: Method, settings: Partial<Task['settings']>, hasSource: boolean): void {
  const { options, needs, takesBoth } = TRAITS[method];
  if (!hasSource && needs.includes('source')) {
    throw invalidArgument('options.source', `labelled rows, which ${method} cannot do without`, undefined);
  }
  if (hasSource && !takesBoth) refuseOptions(settings, ['from'], `with a source and the method ${method}`);
  refuseOptions(
    settings,
    PARTICULAR.filter((name) => !options.includes(name)),
    `with the method ${method}`,
  );
  if (settings.encoder === undefined) refuseOptions(settings, ['feature'], 'without an encoder');
  if (hasSource && settings.from === undefined) return;
  refuseOptions(
    settings,
    NETWORK.filter((name) => name !== 'encoder' && name !== 'feature'),
    `${hasSource ? 'with from' : 'without a source'}, as the starting model sets it`,
  );
}

function textTask(target: readonly Row[], source: readonly Row[], settings: Task['settings']): Task {
  const pool = trainingRows('target', target);
  return { source: trainingRows('source', source), pool, texts: target.map(({ text }) => text), settings };
}

/** Adapts a model to the target's domain. The result has the target's labels, and any others of the start's if it has no new ones. */
export async function adapt(options: AdaptOptions): Promise<{ model: Model; report: AdaptReport }> {
  const { target, source, method, ...settings } = parse(adaptOptions, options, 'options');
  const { needs, load } = TRAITS[method];
  checkSettings(method, settings, source !== undefined);
  const ofAspects = hasAspects(target) ? await import('./aspects.js') : undefined;
  if (ofAspects && method !== 'auto')
    throw invalidArgument('options.method', 'auto, for rows with aspects', method);
  const { labelRules, ...rows } = await lineUpLabels(target, source, settings.from, method !== 'graph-walk');
  const given = (ofAspects?.aspectTask ?? textTask)(rows.target, rows.source, {
    ...settings,
    sample: settings.sample ?? DEFAULT_SAMPLE,
  });
  // A target row that is held back must not be learnt through the source.
  const taken = new Set(method === 'graph-walk' ? [] : given.pool.map(groupOf));
  const task = { ...given, source: given.source.filter((row) => !taken.has(groupOf(row))) };
  // Whatever is wrong with the labels comes out before any training is done.
  if (source !== undefined) labelsOf('the source', given.source);
  if (source !== undefined) labelsOf("the source, less the target's own rows,", task.source);
  if (needs.includes('labels') && task.pool.length === 0) {
    throw badData(
      `the target has no labelled rows, and ${method} needs some: label a few dozen of each class, or use the method auto`,
    );
  }
  if (needs.includes('labels')) labelsOf('the target', task.pool);

  return Job.run(settings, async (job) => {
    const outcome = await (ofAspects?.adaptAspects ?? (await load()))(job, task);
    const { classifier, heldBack } = outcome;
    const report: AdaptReport = {
      method,
      labelRules,
      source: outcome.start?.report ?? null,
      target: outcome.report,
      before: outcome.before ?? null,
      calibration: heldBack.length > 0 ? calibrationOf(judgedAt(heldBack, classifier.temperature)) : null,
      auto: outcome.auto ?? null,
      selection: outcome.selection ?? null,
      walk: outcome.walk ?? null,
      aspects: outcome.aspects ?? null,
      inspection: settings.inspect
        ? await (await import('./inspection/inspect.js')).inspect(job, task, outcome)
        : null,
    };
    return { model: job.model(classifier), report };
  });
}
