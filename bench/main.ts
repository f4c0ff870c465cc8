import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, constants, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { findCard } from '../src/runtime/cuda-addon';
import { CASES } from './cases';
import { Child } from './child';
import { DEVICES, type DeviceKind, type Precision, Unavailable } from './contract';
import { baselineFor, ENTRANTS, REFERENCE, takesPart } from './entrants';
import { measure } from './measure';
import { EMULATOR, untimed } from './rehearsal';
import { format, type Run, summarise } from './report';
import { openSources } from './sources';

interface Options {
  data: string;
  device: DeviceKind;
  threads: number;
  rounds: number;
  cases?: typeof CASES;
  contenders?: typeof ENTRANTS;
  json?: string;
  chart?: string;
  timeLimit?: number;
}

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a positive whole number.');
  return Number(text);
}

/** A parser for a list of names, where `score` also stands for every `score-…`. */
function someOf<T extends { name: string }>(items: T[]): (list: string) => T[] {
  return (list) => {
    const chosen = list.split(',').flatMap((wanted) => {
      const exact = items.filter(({ name }) => name === wanted);
      const found = exact.length > 0 ? exact : items.filter(({ name }) => name.startsWith(`${wanted}-`));
      if (found.length === 0) throw new InvalidArgumentError(`Expected some of: ${namesOf(items)}.`);
      return found;
    });
    return items.filter((item) => chosen.includes(item));
  };
}

function namesOf(items: { name: string }[]): string {
  return items.map(({ name }) => name).join(', ');
}

function onDevice<T extends { name: string; runs?: readonly DeviceKind[] }>(
  device: DeviceKind,
  items: T[],
): T[] {
  const kept = items.filter(({ runs = DEVICES }) => runs.includes(device));
  if (kept.length === 0) throw new Error(`not run with --device ${device}: ${namesOf(items)}`);
  return kept;
}

async function main({ data, device, threads, rounds, json, chart, timeLimit, ...chosen }: Options) {
  const cases = onDevice(device, chosen.cases ?? CASES);
  const contenders = onDevice(device, chosen.contenders ?? ENTRANTS).filter((entrant) =>
    cases.some((each) => takesPart(entrant, each)),
  );
  if (contenders.length === 0) throw new Error(`none of those contenders runs ${namesOf(cases)}`);
  const card = device === 'cuda' ? findCard().card : undefined;
  const rehearsal = card?.name === EMULATOR;
  const outOfTime = timeLimit
    ? [setTimeout(Math.max(0, 1000 * timeLimit - performance.now()), undefined)]
    : [];

  const folder = mkdtempSync(join(tmpdir(), 'sentishift-bench-'));
  const started: Child[] = [];
  // A suspended child would never notice that its parent has gone.
  process.on('exit', () => {
    for (const child of started) child.end();
    rmSync(folder, { recursive: true, force: true });
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }

  const sources = openSources(data, folder, rehearsal);
  const versions: Run['versions'] = {};
  const missing: Run['missing'] = {};
  const needed = ENTRANTS.filter((entrant) => contenders.includes(entrant) || entrant.name === REFERENCE);
  console.error(`starting ${namesOf(needed)}`);
  started.push(...needed.map((entrant) => new Child(entrant)));
  const openings = await Promise.allSettled(
    started.map((child) => {
      const { variant, device } = child.entrant;
      return child.ask('open', { variant, device, rehearsal, threads });
    }),
  );
  for (const [i, opening] of openings.entries()) {
    if (opening.status === 'fulfilled') versions[needed[i].name] = opening.value;
    else missing[needed[i].name] = opening.reason.message;
  }
  const running = started.filter(({ entrant }) => entrant.name in versions);
  const reference = running.find(({ entrant }) => entrant.name === REFERENCE);
  if (!reference) throw new Error(`${REFERENCE} did not start: ${missing[REFERENCE]}`);

  const run: Run = {
    machine: `${cpus()[0]?.model}, Node ${process.versions.node}`,
    card:
      card && `${card.name}, compute capability ${card.capability}, ${Math.round(card.memory / 2 ** 30)} GiB`,
    rehearsal: rehearsal || undefined,
    threads,
    rounds,
    peak: {},
    baseline: baselineFor(device, Object.keys(versions)),
    versions,
    missing,
    cases: [],
  };
  const children = running.filter(({ entrant }) => contenders.includes(entrant));
  const arena = { children, reference, sources, rounds, outputFile: join(folder, 'output') };
  for (const [index, each] of cases.entries()) {
    if (!children.some(({ entrant }) => takesPart(entrant, each))) continue;
    const peaks = card ? {} : await reference.ask('peak');
    // The best of several readings, because a low one would flatter every contender.
    for (const [precision, peak] of Object.entries(peaks) as [Precision, number][]) {
      run.peak[precision] = Math.max(peak, run.peak[precision] ?? 0);
    }
    try {
      const measurement = await Promise.race([measure(each, arena), ...outOfTime]);
      if (!measurement) {
        run.unfinished = cases.slice(index).map(({ name }) => name);
        break;
      }
      run.cases.push(rehearsal ? untimed(measurement) : measurement);
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      missing[each.name] = error.message;
    }
  }

  await new Promise((flushed) => process.stdout.write(`${format(run)}\n`, flushed));
  if (json) {
    const summaries = run.cases.map((measurement) => summarise(measurement, run));
    writeFileSync(json, `${JSON.stringify({ ...run, cases: summaries }, null, 2)}\n`);
  }
  if (chart) writeFileSync(chart, await (await import('./chart.js')).chartOf(run));
  const oursMissing = contenders.some(({ name, role }) => role === 'ours' && name in missing);
  process.exit(
    oursMissing || run.unfinished || run.cases.some(({ failures }) => failures.length > 0) ? 1 : 0,
  );
}

new Command('bench')
  .description('Times sentishift beside tfjs, onnxruntime-node, PyTorch and spaCy.')
  .requiredOption('--data <path>', 'a folder that holds amazon/{books,dvd,electronics,kitchen}.jsonl.gz')
  .addOption(
    new Option('--device <device>', 'where sentishift and PyTorch compute').choices(DEVICES).default('cpu'),
  )
  .option('--threads <count>', 'threads for each contender', positiveInteger, availableParallelism())
  .option('--rounds <count>', 'timed rounds of each case', positiveInteger, 5)
  .option('--cases <list>', `some of: ${namesOf(CASES)}`, someOf(CASES))
  .option('--contenders <list>', `some of: ${namesOf(ENTRANTS)}`, someOf(ENTRANTS))
  .option('--json <file>', 'also write the results, with every sample and every form tried')
  .option('--chart <file.svg>', 'also draw the cases on real reviews')
  .option('--time-limit <seconds>', 'stop then, and report the cases that are finished', positiveInteger)
  .action(main)
  .parseAsync()
  .catch((error: Error) => {
    console.error(`error: ${error.message}`);
    process.exit(2);
  });
