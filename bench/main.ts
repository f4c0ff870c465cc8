import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, constants, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { CASES } from './cases';
import { Child } from './child';
import type { Precision } from './contract';
import { ENTRANTS, REFERENCE } from './entrants';
import { measure } from './measure';
import { writeReferenceModel } from './reference-model';
import { format, type Run, summarise } from './report';
import { readReviews } from './reviews';

interface Options {
  data: string;
  threads: number;
  rounds: number;
  cases?: typeof CASES;
  contenders?: typeof ENTRANTS;
  json?: string;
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

async function main({ data, threads, rounds, cases = CASES, contenders = ENTRANTS, json }: Options) {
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

  const model = join(folder, 'model.safetensors');
  const rows = readReviews(data);
  const vocabulary = await writeReferenceModel(
    model,
    rows.map(({ text }) => text),
  );
  const reviews = rows
    .map((row) => ({ ...row, ids: vocabulary.idsOf(row.text) }))
    .filter(({ ids }) => ids.length > 0);

  const machine = `${cpus()[0]?.model}, Node ${process.versions.node}`;
  const run: Run = { machine, threads, rounds, peak: {}, versions: {}, missing: {}, cases: [] };
  const needed = ENTRANTS.filter((entrant) => contenders.includes(entrant) || entrant.name === REFERENCE);
  console.error(`starting ${namesOf(needed)}`);
  started.push(...needed.map((entrant) => new Child(entrant)));
  const openings = await Promise.allSettled(
    started.map((child) => child.ask('open', { variant: child.entrant.variant, threads, model })),
  );
  for (const [i, opening] of openings.entries()) {
    if (opening.status === 'fulfilled') run.versions[needed[i].name] = opening.value;
    else run.missing[needed[i].name] = opening.reason.message;
  }
  const running = started.filter(({ entrant }) => entrant.name in run.versions);
  const reference = running.find(({ entrant }) => entrant.name === REFERENCE);
  if (!reference) throw new Error(`${REFERENCE} did not start: ${run.missing[REFERENCE]}`);

  const children = running.filter(({ entrant }) => contenders.includes(entrant));
  const arena = {
    children,
    reference,
    reviews,
    vocabulary,
    model,
    rounds,
    outputFile: join(folder, 'output'),
  };
  for (const each of cases) {
    // The best of several readings, because a low one would flatter every contender.
    for (const [precision, peak] of Object.entries(await reference.ask('peak')) as [Precision, number][]) {
      run.peak[precision] = Math.max(peak, run.peak[precision] ?? 0);
    }
    run.cases.push(await measure(each, arena));
  }

  await new Promise((flushed) => process.stdout.write(`${format(run)}\n`, flushed));
  if (json) {
    const summaries = run.cases.map((measurement) => summarise(measurement, run.peak));
    writeFileSync(json, `${JSON.stringify({ ...run, cases: summaries }, null, 2)}\n`);
  }
  process.exit(run.cases.some(({ failures }) => failures.length > 0) ? 1 : 0);
}

new Command('bench')
  .description('Times sentishift beside tfjs, onnxruntime-node and PyTorch.')
  .requiredOption('--data <path>', 'a folder that holds amazon/{books,dvd,electronics,kitchen}.jsonl.gz')
  .option('--threads <count>', 'threads for each contender', positiveInteger, availableParallelism())
  .option('--rounds <count>', 'timed rounds of each case', positiveInteger, 5)
  .option('--cases <list>', `some of: ${namesOf(CASES)}`, someOf(CASES))
  .option('--contenders <list>', `some of: ${namesOf(ENTRANTS)}`, someOf(ENTRANTS))
  .option('--json <file>', 'also write the results, with every sample and every form tried')
  .action(main)
  .parseAsync()
  .catch((error: Error) => {
    console.error(`error: ${error.message}`);
    process.exit(2);
  });
