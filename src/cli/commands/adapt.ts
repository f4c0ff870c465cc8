import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import { invalidArgument } from '../../arguments.js';
import { checkOutput } from '../../data/check-output.js';
import { replaceFile } from '../../data/replace-file.js';
import { summaryOf } from '../../report/summary.js';
import { excerpt } from '../../text/excerpt.js';
import type { AdaptOptions, AdaptReport } from '../../transfer/adapt.js';
import type { WeightedRow } from '../../transfer/gds.js';
import { HALVES, METHODS } from '../../transfer/methods.js';
import { readFiles, readLabelledFiles } from '../input.js';
import {
  number,
  type SharedFlags,
  splitFlags,
  withAspectColumnFlags,
  withSharedFlags,
  withTrainingFlags,
} from '../options.js';
import { onCpuIfSmall } from '../small-input.js';
import { printable, say } from '../terminal.js';
import { runTraining } from '../training-run.js';

interface Flags extends SharedFlags, Omit<AdaptOptions, 'source' | 'target' | 'from'> {
  target: string[];
  source?: string[];
  from?: string;
  output: string;
  report?: string;
  json?: boolean;
}

function listRows(title: string, rows: WeightedRow[]): string[] {
  const line = ({ weight, label, text }: WeightedRow): string =>
    `  ${weight.toFixed(2)}  ${label}  ${excerpt(text, 80)}`;
  return ['', title, ...rows.slice(0, 5).map(line)];
}

function describeSelection({ selection }: AdaptReport): string[] {
  if (!selection) return [];
  return [
    ...listRows('The source rows that helped most, with their weights:', selection.highest),
    ...listRows('Those that helped least, which may be mislabelled:', selection.lowest),
  ];
}

async function checkPagePath(page: string, output: string, inputs: (string | undefined)[]): Promise<void> {
  if (!/\.html?$/i.test(page) || resolve(page) === resolve(output)) {
    throw invalidArgument('options.report', 'a file of its own whose name ends in .html', page);
  }
  await checkOutput(page, [...inputs, output]);
}

export const adaptCommand = withAspectColumnFlags(
  withSharedFlags(
    withTrainingFlags(
      new Command('adapt')
        .summary('adapt a model to your own texts')
        .description(
          'Adapts a model to the target: one trained on --source, the one in --from, or the bundled one.',
        )
        .requiredOption('--target <file...>', 'your own texts, with or without labels')
        .option('--source <file...>', 'labelled texts from another domain')
        .option('--from <model>', 'a model file, en or zh')
        .addOption(new Option('--method <name>', 'how to adapt').choices(METHODS))
        .option('--report <file.html>', 'write a page that shows what changed')
        .option('--distill', 'for auto with an encoder: teach an AC-BiLSTM from it, and save that')
        .option(
          '--sample <count>',
          'for auto and graph-walk: the most unlabelled texts to use (default: 20000)',
          number,
        )
        .option(
          '--alpha <number>',
          "for sstdf, the weight of the target's loss (default: 2); for graph-walk, the share of pivots (0.03)",
          number,
        )
        .option(
          '--beta <number>',
          "for sstdf, the weight of the domains' distance (default: 0.2); for graph-walk, the source's share in a step (0.2)",
          number,
        )
        .addOption(new Option('--only <half>', 'for graph-walk: use one half of it').choices(HALVES)),
    ),
  ),
).action(async (flags: Flags) => {
  const { reading, rest } = splitFlags(
    onCpuIfSmall(flags, 'training', [...flags.target, ...(flags.source ?? [])]),
  );
  const { target: targetFiles, source: sourceFiles, output, report: page, json, ...options } = rest;
  const inputs = [...targetFiles, ...(sourceFiles ?? []), options.vectors, options.parser, options.from];
  if (page !== undefined) await checkPagePath(page, output, inputs);
  const { adapt } = await import('../../transfer/adapt.js');
  const trees = options.method === 'sstdf';
  const source = sourceFiles && (await readLabelledFiles(sourceFiles, { ...reading, trees }));
  const target = await readFiles(targetFiles, { ...reading, trees }, source !== undefined);
  const inspect = page !== undefined;
  const report = await runTraining({
    inputs,
    output,
    json,
    notes: [...(source?.notes ?? []), ...target.notes],
    run: (hooks) => adapt({ ...options, source: source?.rows, target: target.rows, inspect, ...hooks }),
    describe: (each) => [...summaryOf(each), ...describeSelection(each)].map(printable),
  });
  if (page === undefined) return;
  const { reportPage } = await import('../../report/page.js');
  await replaceFile(page, [await reportPage(report)]);
  say(`Saved ${page}`);
});
