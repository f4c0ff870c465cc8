// Each feature through each interface, on inputs of each kind. It needs redis-server.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { Command } from 'commander';
import Papa from 'papaparse';
import { load } from '../src/index.js';
import { Random } from '../src/nn/random.js';
import { PACKAGE_ROOT } from '../src/runtime/package-root.js';
import { benchmarkRows } from './data/corpora.js';
import { freePort } from './free-port.js';
import { median } from './median.js';
import { printRow } from './reproduce/table.js';

const MAIN = join(PACKAGE_ROOT, 'dist/cli/main.js');
/** In characters, for each request. */
const REQUEST_SIZE = 200_000;
const MOST_REQUEST_TEXTS = 2000;
const CONNECTIONS = 4;
const ROUNDS = 3;

// The figures are the CPU's, even where the CUDA addon is built.
process.env.SENTISHIFT_CUDA_ADDON = devNull;

const folder = mkdtempSync(join(tmpdir(), 'interfaces-'));
const children: ChildProcess[] = [];
process.on('exit', () => {
  for (const child of children) child.kill();
  rmSync(folder, { recursive: true });
});

/** Its first words say that it is ready. */
async function start(command: string, args: string[]): Promise<string> {
  const child = spawn(command, args, { cwd: folder });
  children.push(child);
  return `${(await Promise.race([once(child.stdout, 'data'), once(child.stderr, 'data')]))[0]}`;
}

function command(...args: string[]): void {
  execFileSync(process.execPath, [MAIN, ...args], { cwd: folder, stdio: 'pipe', maxBuffer: Infinity });
}

function writeInput(texts: string[]): void {
  writeFileSync(join(folder, 'in.csv'), Papa.unparse(texts.map((text, id) => ({ id, text }))));
}

async function seconds(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

async function post(url: string, bodies: unknown[]): Promise<void> {
  const waiting = bodies.values();
  const connection = async (): Promise<void> => {
    for (const body of waiting) {
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
      if (!response.ok) throw new Error(await response.text());
      await response.arrayBuffer();
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
}

function requests(texts: string[]): { texts: string[] }[] {
  const size = Math.min(
    Math.ceil((REQUEST_SIZE * texts.length) / texts.reduce((sum, { length }) => sum + length, 0)),
    MOST_REQUEST_TEXTS,
  );
  return Array.from({ length: Math.ceil(texts.length / size) }, (_, i) => ({
    texts: texts.slice(i * size, (i + 1) * size),
  }));
}

async function inputsOf(data: string, times: number): Promise<Record<string, string[]>> {
  const [english, chinese] = await Promise.all(
    (['en', 'zh'] as const).map(async (language) =>
      new Random(0).shuffled(await benchmarkRows(data, language)).map(({ text }) => text),
    ),
  );
  const words = english.join(' ').split(/\s+/);
  const cycled = (texts: string[], length: number): string[] =>
    Array.from({ length: times * length }, (_, i) => texts[i % texts.length]);
  return {
    'one word': cycled(words, 1_000_000),
    reviews: cycled(english, 80_000),
    Chinese: cycled(chinese, 200_000),
    '10,000 words': cycled(
      Array.from({ length: 1000 }, (_, i) => words.slice(i * 900, i * 900 + 10_000).join(' ')),
      1000,
    ),
  };
}

/** What more threads cannot share: the event loop's busy time, beside one scoring thread on a core of its own. */
async function printSerialShares(texts: string[]): Promise<void> {
  const model = await load(undefined, { threads: 1 });
  const before = performance.eventLoopUtilization();
  await model.predict(texts);
  const inApi = performance.eventLoopUtilization(before).utilization;
  writeInput(texts);
  const report =
    'data:text/javascript,process.on("exit",()=>console.log(performance.eventLoopUtilization().utilization))';
  const args = ['--import', report, MAIN, 'score', 'in.csv', '-o', 'out.csv', '--threads', '1'];
  const inCommand = Number(execFileSync(process.execPath, args, { cwd: folder, stdio: 'pipe' }));
  printRow(['serial share', '', ...[inApi, inCommand].map((share) => `${(100 * share).toFixed(1)}%`)]);
}

async function measure({ data, only, times }: { data: string; only?: string; times: number }): Promise<void> {
  const model = await load();
  const port = `${await freePort()}`;
  const queue = ['--queue', `redis://127.0.0.1:${port}`];
  await start('redis-server', ['--port', port, '--bind', '127.0.0.1', '--save', '']);
  const url = (await start(process.execPath, [MAIN, 'serve', '--port', '0'])).trim().split(' ')[2];
  await start(process.execPath, [MAIN, 'worker', ...queue]);

  const features = {
    predict: {
      share: 1,
      interfaces: [
        (texts: string[]) => model.predict(texts),
        () => command('score', 'in.csv', '-o', 'out.csv'),
        (texts: string[]) => post(`${url}/predict`, requests(texts)),
        () => command('score', 'in.csv', '-o', 'out.csv', ...queue),
      ],
    },
    aspects: {
      share: 0.2,
      interfaces: [
        (texts: string[]) => model.predictAspects(texts),
        () => command('aspects', 'in.csv', '-o', 'out.csv'),
        (texts: string[]) => post(`${url}/aspects`, requests(texts)),
      ],
    },
    explain: {
      share: 0.003,
      interfaces: [
        (texts: string[]) => Promise.all(texts.map((text) => model.explain(text))),
        (texts: string[]) => command('explain', '--json', '--', ...texts),
        (texts: string[]) =>
          post(
            `${url}/explain`,
            texts.map((text) => ({ text })),
          ),
      ],
    },
  };
  printRow(['texts a second', 'texts', 'API', 'command', 'HTTP', 'queue']);
  const inputs = await inputsOf(data, times);
  for (const [feature, { share, interfaces }] of Object.entries(features)) {
    for (const [kind, all] of Object.entries(inputs)) {
      const row = `${feature}, ${kind}`;
      if (row === 'aspects, Chinese' || row !== (only ?? row)) continue;
      const texts = all.slice(0, share * all.length);
      writeInput(texts);
      const samples = interfaces.map((): number[] => []);
      for (let round = 0; round < ROUNDS; round++)
        for (const [i, work] of interfaces.entries()) samples[i].push(await seconds(() => work(texts)));
      printRow([
        row,
        `${texts.length}`,
        ...samples.map((each) =>
          (texts.length / median(each)).toLocaleString('en', { maximumSignificantDigits: 3 }),
        ),
      ]);
    }
  }

  if (only) process.exit();
  await printSerialShares(inputs.reviews);

  printRow(['one text, cold', 'ms']);
  for (const [language, text] of [
    ['English', 'The lid broke.'],
    ['Chinese', '屏幕很好'],
  ]) {
    writeFileSync(join(folder, 'in.txt'), text);
    for (const args of [
      ['score', 'in.txt'],
      ['aspects', 'in.txt'],
      ['explain', text],
    ]) {
      const samples: number[] = [];
      while (samples.length < 9) samples.push(await seconds(() => command(...args)));
      printRow([`${args[0]}, ${language}`, (1000 * median(samples)).toFixed(0)]);
    }
  }
  process.exit();
}

new Command('measure-interfaces')
  .requiredOption('--data <folder>', 'the data sets')
  .option('--only <row>', 'one row, such as "predict, reviews"')
  .option('--times <count>', 'make each input so many times as long', Number, 1)
  .action(measure)
  .parseAsync();
