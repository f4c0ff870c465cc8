import { Command } from 'commander';
import { fileName, invalidData } from '../../data/file-errors.js';
import type { ReadOptions } from '../../data/file-options.js';
import { readTexts } from '../../data/read-texts.js';
import { writeStdout } from '../../data/write-stdout.js';
import { Random } from '../../nn/random.js';
import { plural } from '../../text/figures.js';
import type { DistinctiveWord } from '../../transfer/distinctive-words.js';
import type { Drift, DriftOptions } from '../../transfer/drift.js';
import { number, type SharedFlags, splitFlags, withSharedFlags } from '../options.js';
import { printable } from '../terminal.js';

interface Flags extends Omit<SharedFlags, 'precision'>, DriftOptions {
  json?: boolean;
}

const SIGNIFICANT = 0.05;
/** The most that `sample` can be, so that a file of any size is read in bounded memory. */
const RESERVOIR = 20_000;

async function sampleOf(path: string, reading: ReadOptions): Promise<string[]> {
  const random = new Random(0);
  const kept: string[] = [];
  let seen = 0;
  for await (const texts of readTexts(path, reading)) {
    for (const text of texts.filter((each) => each.trim() !== '')) {
      const place = seen++ < RESERVOIR ? kept.length : random.below(seen);
      if (place < RESERVOIR) kept[place] = text;
    }
  }
  if (kept.length === 0) throw invalidData(path, undefined, 'there is no text in it');
  return kept;
}

function describe(
  first: string,
  { name, distance, pValue, counts, words }: Drift & { name: string },
): string[] {
  const verdict = pValue <= SIGNIFICANT ? 'they differ' : 'no sign of a difference';
  const list = (file: string, typical: DistinctiveWord[]): string[] =>
    typical.length === 0 ? [] : [`  more in ${file}: ${typical.map(({ word }) => word).join(', ')}`];
  return [
    `${name}: distance ${distance.toFixed(3)}, p = ${pValue.toPrecision(2)}, ${verdict} (${plural(counts[0], 'text')} against ${counts[1].toLocaleString('en-US')})`,
    ...list(first, words[0]),
    ...list(name, words[1]),
  ];
}

export const driftCommand = withSharedFlags(
  new Command('drift')
    .summary('measure how far sets of texts are apart')
    .description(
      'Compares your texts with each of the others, such as those that a model learnt from. The nearest comes first.',
    )
    .argument('<target>', 'a file of your texts')
    .argument('<other...>', 'files to compare it with; labels are not used')
    .option('--sample <count>', 'the most texts to take from each (default: 2000)', number)
    .option('--permutations <count>', 'random splits for the p-value (default: 999)', number)
    .option('--seed <number>', 'for the sample and the splits (default: 0)', number)
    .option('--json', 'print the figures as JSON'),
  { precision: false },
).action(async (target: string, others: string[], flags: Flags) => {
  const { reading, rest } = splitFlags(flags);
  const { json, device = 'cpu', ...options } = rest;
  const { rankSources } = await import('../../transfer/drift.js');
  const texts = await sampleOf(target, reading);
  const sources: [string, string[]][] = [];
  for (const path of others) sources.push([fileName(path), await sampleOf(path, reading)]);
  const ranking = await rankSources(texts, Object.fromEntries(sources), { ...options, device });
  const lines = ranking.flatMap((each) => describe(fileName(target), each));
  if (ranking.length > 1) lines.push(`The nearest is ${ranking[0].name}.`);
  await writeStdout([`${json ? JSON.stringify(ranking) : lines.map(printable).join('\n')}\n`]);
});
