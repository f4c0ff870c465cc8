// Bi-IAN and its baselines on each aspect data set's own split. docs/accuracy.md gives the protocol.
import { join } from 'node:path';
import { adapt, type Evaluation, evaluate, type Model, type Row, train } from '../../src/index.js';
import type { Form } from '../../src/models/model-data.js';
import { Random } from '../../src/nn/random.js';
import { aspectRows } from '../../src/training/aspects/rows.js';
import { largest } from '../../src/training/calibration.js';
import { metrics } from '../../src/training/evaluate.js';
import { Job } from '../../src/training/job.js';
import { validateRows } from '../../src/training/supervise.js';
import { trainClassifier } from '../../src/training/train.js';
import { ASPECT_SETS, type AspectSet, readAspectSet } from '../data/corpora.js';
import { cached, cacheFolder } from './cache.js';
import { printRow, summary } from './table.js';

interface Options {
  data: string;
  seeds: number;
  labels: number;
  encoder?: string;
  vectors?: string;
  sets?: string[];
  columns?: string[];
  threads?: number;
}

interface Run {
  data: Row[];
  test: Row[];
  settings: { seed: number; threads?: number; vectors?: string; encoder?: string };
  /** The rows of this set that adapting may use, and a model of the other English set. */
  few: Row[];
  other(): Promise<Model>;
}

type Column = (run: Run) => Promise<Evaluation>;

const labelsOf = (rows: Row[]): string[] => rows.flatMap(({ label }) => label ?? []);

async function tested(made: Promise<{ model: Model }>, test: Row[]): Promise<Evaluation> {
  const { model } = await made;
  return evaluate(model, test).finally(() => model.close());
}

/** With no tagger, which would be the same for every form. An encoder reads each text once, through its cache. */
const classifierAlone =
  (form?: Form): Column =>
  ({ data, test, settings }) =>
    Job.run(settings, async (job) => {
      const [training, held] = [data, test].map((rows) => aspectRows('rows', rows).labelled);
      const { classifier } = await trainClassifier(job, 'training', training, {
        ...settings,
        arch: 'bi-ian',
        form,
      });
      const { scored } = await validateRows(job, classifier, held);
      const guesses = scored.map(({ logits }) => ({
        label: classifier.labels[largest(logits)],
        confidence: 1,
      }));
      return metrics(classifier.labels, labelsOf(test), guesses);
    });

const FORMS: Record<string, Column> = {
  async majority({ data, test }) {
    const all = labelsOf(data);
    const count = (label: string): number => all.filter((each) => each === label).length;
    const labels = [...new Set(all)].sort((a, b) => count(b) - count(a));
    return metrics(
      labels,
      labelsOf(test),
      labelsOf(test).map(() => ({ label: labels[0], confidence: 1 })),
    );
  },
  bilstm: classifierAlone('bilstm'),
  ian: classifierAlone('ian'),
  plain: classifierAlone('plain'),
  'bi-ian': ({ data, test, settings }) => tested(train({ data, ...settings }), test),
};

const TRANSFER: Record<string, Column> = {
  'source only': async ({ other, test }) => evaluate(await other(), test),
  'pool only': ({ few, test, settings }) => tested(train({ data: few, ...settings }), test),
  adapted: async ({ few, other, test, settings: { seed, threads } }) =>
    tested(adapt({ from: await other(), target: few, seed, threads }), test),
};

const FIGURES: Record<string, (evaluation: Evaluation) => number | undefined> = {
  accuracy: ({ accuracy }) => accuracy,
  'macro-F1': ({ macroF1 }) => macroF1,
  'span F1': ({ extraction }) => extraction?.f1,
};

/** Whole sentences at random, up to so many labels. */
function sample(rows: Row[], labels: number, seed: number): Row[] {
  const texts = new Random(seed).shuffled([...new Set(rows.map(({ text }) => text))]);
  const few: Row[] = [];
  while (texts.length > 0 && labelsOf(few).length < labels) {
    const text = texts.pop();
    few.push(...rows.filter((row) => row.text === text));
  }
  return few;
}

export async function reproduceAspects(method: string, options: Options): Promise<void> {
  const { encoder, vectors, threads, labels } = options;
  const transfer = method === 'aspect-transfer';
  const all = transfer ? TRANSFER : encoder ? { [encoder]: classifierAlone() } : FORMS;
  const columns = Object.entries(all).filter(([name]) => options.columns?.includes(name) ?? true);
  const english: AspectSet[] = ['restaurant', 'laptop'];
  const sets = (options.sets ?? (transfer || encoder ? english : Object.keys(ASPECT_SETS))) as AspectSet[];
  const cache = cacheFolder([method, encoder, vectors, labels]);

  printRow(['aspects', ...columns.map(([name]) => name)]);
  printRow(['---', ...columns.map(() => '---')]);
  for (const set of sets) {
    const [data, test] = await Promise.all([
      readAspectSet(options.data, set, 0),
      readAspectSet(options.data, set, 1),
    ]);
    const results: Evaluation[][] = columns.map(() => []);
    for (let seed = 0; seed < options.seeds; seed++) {
      const settings = { seed, threads, encoder, vectors: english.includes(set) ? vectors : undefined };
      let source: Promise<{ model: Model }> | undefined;
      const other = async (): Promise<Model> => {
        const rows = await readAspectSet(options.data, set === english[0] ? english[1] : english[0], 0);
        source ??= train({ data: rows, ...settings });
        return (await source).model;
      };
      for (const [c, [name, run]] of columns.entries()) {
        results[c][seed] = await cached(join(cache, `${set}-${encodeURIComponent(name)}-${seed}.json`), () =>
          run({ data, test, settings, few: sample(data, labels, seed), other }),
        );
      }
    }
    for (const [name, figure] of Object.entries(FIGURES)) {
      const cells = results.map((runs) => runs.flatMap((run) => figure(run) ?? []));
      if (cells.flat().length > 0)
        printRow([`${set} ${name}`, ...cells.map((each) => (each.length > 0 ? summary(each) : ''))]);
    }
  }
}
