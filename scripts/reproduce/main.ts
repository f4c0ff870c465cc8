// Runs a method over a benchmark's 12 ordered pairs of domains. docs/accuracy.md gives the protocol.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { number } from '../../src/cli/options.js';
import { replaceFile } from '../../src/data/replace-file.js';
import { type Evaluation, load, type Model, type Row, train } from '../../src/index.js';
import { encodeModel } from '../../src/models/model-file.js';
import { mean } from '../../src/training/mean.js';
import { bundledRecipe } from '../bundled/recipe.js';
import {
  ASPECT_SETS,
  BENCHMARKS,
  type Benchmark,
  benchmarkSets,
  furtherRows,
  LANGUAGE_OF,
  POOL_ROWS,
  unlabelledSet,
} from '../data/corpora.js';
import { reproduceAspects } from './aspects.js';
import { cached, cacheFolder } from './cache.js';
import { EXPERIMENTS, type Pair } from './columns.js';
import { printRow, summary } from './table.js';

interface Options {
  data: string;
  method: string;
  benchmark: Benchmark;
  seeds: number;
  encoder?: string;
  flip: number;
  positive?: number;
  labels: number;
  epochs?: number;
  onPool?: boolean;
  figure: keyof typeof FIGURES;
  pairs?: string[];
  columns?: string[];
  threads?: number;
}

const OF_ASPECTS = ['bi-ian', 'aspect-transfer'];
const DEFAULT_ENCODERS = { amazon: 'roberta-base', shopping: 'bert-base-chinese' };

/** Recall and F1 are means over the two classes. */
const FIGURES = {
  accuracy: ({ accuracy }: Evaluation) => accuracy,
  recall: ({ classes }: Evaluation) => mean(classes.map(({ recall }) => recall)),
  F1: ({ macroF1 }: Evaluation) => macroF1,
  ECE: ({ calibrationError }: Evaluation) => calibrationError,
};

/** Gives this share of the rows, evenly spread, the other label. */
function flipped(rows: Row[], share: number): Row[] {
  const other = (label?: string): string => (label === 'positive' ? 'negative' : 'positive');
  return rows.map((row, i) =>
    Math.floor((i + 1) * share) > Math.floor(i * share) ? { ...row, label: other(row.label) } : row,
  );
}

/** Thins one class of balanced rows, evenly, until about this share of them is positive. */
function skewed(rows: Row[], positive = 0.5): Row[] {
  const rare = positive < 0.5 ? 'positive' : 'negative';
  const kept = Math.min(positive / (1 - positive), (1 - positive) / positive);
  let seen = 0;
  return rows.filter(({ label }) => label !== rare || Math.ceil(seen * kept) < Math.ceil(++seen * kept));
}

async function targetOf(
  options: Options,
  domain: string,
  rows: Row[],
): Promise<Pick<Pair, 'pool' | 'unlabelled' | 'test'>> {
  const { data, benchmark, positive } = options;
  const [pool, test] = [rows.slice(0, POOL_ROWS), rows.slice(POOL_ROWS)].map((part) =>
    skewed(part, positive),
  );
  return {
    pool: pool.slice(0, options.labels),
    test: options.onPool ? pool : test,
    unlabelled:
      positive === undefined
        ? await unlabelledSet(data, benchmark, domain)
        : skewed(await furtherRows(data, benchmark, domain), positive),
  };
}

async function leavingOut(
  { data, benchmark, epochs, threads }: Options,
  domain: string,
  seed: number,
): Promise<Model> {
  const without = [
    ...(await furtherRows(data, benchmark, domain)),
    ...(await unlabelledSet(data, benchmark, domain)),
  ];
  const path = join(cacheFolder([domain, without.length, epochs, seed]), 'start.safetensors');
  if (!existsSync(path)) {
    const start = await bundledRecipe(data, LANGUAGE_OF[benchmark], { without, epochs, seed, threads });
    await replaceFile(path, encodeModel(start.data));
  }
  return load(path, { threads });
}

async function reproduce(options: Options): Promise<void> {
  const { data, benchmark, threads, method, flip, positive, labels, epochs, onPool } = options;
  const { arch, hasEncoder, leavesOut, columns: all } = EXPERIMENTS[method];
  const named = options.encoder ?? (hasEncoder ? DEFAULT_ENCODERS[benchmark] : 'none');
  const encoder = named === 'none' ? undefined : named;
  const domains = BENCHMARKS[benchmark];
  const sets = await benchmarkSets(data, benchmark);
  const cache = cacheFolder([sets, method, encoder, flip, positive, labels, epochs, onPool]);
  const columns = Object.entries(all).filter(([name]) => options.columns?.includes(name) ?? true);
  const seeds = Array.from({ length: options.seeds }, (_, seed) => seed);
  /** By pair, column and seed. */
  const results: Evaluation[][][] = [];

  printRow([benchmark, ...columns.map(([name]) => name)]);
  printRow(['---', ...columns.map(() => '---')]);
  for (const [s, rows] of sets.entries()) {
    const source = leavesOut ? undefined : flipped(rows, flip);
    const sourceModels: Promise<Model>[] = [];
    for (const [t, domain] of domains.entries()) {
      const from = leavesOut ? 'others' : domains[s];
      if ((s === t) !== !!leavesOut || options.pairs?.includes(`${from}-${domain}`) === false) continue;
      const target = await targetOf(options, domain, sets[t]);
      const row: Evaluation[][] = columns.map(() => []);
      for (const seed of seeds) {
        const settings = { seed, threads };
        const sourceModel = (): Promise<Model> =>
          (sourceModels[seed] ??= source
            ? train({ data: source, encoder, arch, ...settings }).then(({ model }) => model)
            : leavingOut(options, domain, seed));
        for (const [c, [name, run]] of columns.entries()) {
          row[c][seed] = await cached(join(cache, `${from}-${domain}-${name}-${seed}.json`), () =>
            run({ source, ...target, settings, encoder, sourceModel }),
          );
        }
      }
      results.push(row);
      printRow([`${from} → ${domain}`, ...row.map((runs) => summary(runs.map(FIGURES[options.figure])))]);
    }
  }
  for (const [name, figure] of Object.entries(FIGURES)) {
    const means = (c: number): number[] =>
      seeds.map((seed) => mean(results.map((row) => figure(row[c][seed]))));
    printRow([`mean ${name}`, ...columns.map((_, c) => summary(means(c)))]);
  }
}

new Command('reproduce')
  .requiredOption('--data <folder>', 'the data sets')
  .addOption(
    new Option('--method <name>').choices([...Object.keys(EXPERIMENTS), ...OF_ASPECTS]).default('ac-bilstm'),
  )
  .addOption(new Option('--benchmark <name>').choices(Object.keys(BENCHMARKS)).default('amazon'))
  .addOption(
    new Option('--figure <name>', "for each pair's row").choices(Object.keys(FIGURES)).default('accuracy'),
  )
  .option('--seeds <count>', 'runs of each pair (default: 3, or 5 for aspects)', number)
  .option(
    '--encoder <name>',
    'a checkpoint, or none (default for gds and distil: roberta-base or bert-base-chinese)',
  )
  .option('--flip <share>', "make this share of the source's labels wrong", number, 0)
  .option('--positive <share>', "thin the target's rows until this share is positive", number)
  .option('--labels <count>', "cut the target's labelled pool to this many rows", number, POOL_ROWS)
  .option('--epochs <count>', "for default-path: in place of the bundled recipe's", number)
  .option('--on-pool', 'score on the pool and not the test set, to choose settings for a label-free method')
  .option('--pairs <pair...>', 'only these, such as books-kitchen')
  .addOption(new Option('--sets <name...>', 'for aspects: only these').choices(Object.keys(ASPECT_SETS)))
  .option('--vectors <file>', 'for aspects: English word vectors, in place of the bundled ones')
  .option('--columns <name...>', 'only these')
  .option('--threads <count>', 'how many threads', number)
  .action((options) =>
    OF_ASPECTS.includes(options.method)
      ? reproduceAspects(options.method, { seeds: 5, ...options })
      : reproduce({ seeds: 3, ...options }),
  )
  .parseAsync();
