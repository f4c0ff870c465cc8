import { Command } from 'commander';
import { writeStdout } from '../../data/write-stdout.js';
import { percent, plural } from '../../text/figures.js';
import type { Evaluation } from '../../training/evaluate.js';
import { readLabelledFiles } from '../input.js';
import { type ModelFlags, openModel, withModelFlags } from '../open-model.js';
import { type SharedFlags, splitFlags, withAspectColumnFlags, withSharedFlags } from '../options.js';
import { aligned, say } from '../terminal.js';

interface Flags extends SharedFlags, ModelFlags {
  json?: boolean;
}

function describe({
  count,
  accuracy,
  macroF1,
  unscored,
  calibrationError,
  labels,
  classes,
  confusion,
  extraction,
}: Evaluation): string {
  const skipped = unscored === 0 ? '' : ` (${plural(unscored, 'row')} got no label, and count as wrong)`;
  return [
    `Accuracy ${percent(accuracy)}, macro-F1 ${percent(macroF1)}, calibration error ${percent(calibrationError)}, on ${plural(count, 'row')}${skipped}`,
    aligned([
      ['label', 'rows', 'precision', 'recall', 'F1'],
      ...classes.map((each) => [
        each.label,
        `${each.count}`,
        ...[each.precision, each.recall, each.f1].map(percent),
      ]),
    ]).join('\n'),
    aligned([
      ['actual \\ predicted', ...labels],
      ...confusion.map((row, c) => [labels[c], ...row.map(String)]),
    ]).join('\n'),
    ...(extraction
      ? [
          `Finding the ${plural(extraction.count, 'mention')}: precision ${percent(extraction.precision)}, recall ${percent(extraction.recall)}, F1 ${percent(extraction.f1)}`,
        ]
      : []),
  ].join('\n\n');
}

export const evalCommand = withAspectColumnFlags(
  withSharedFlags(
    withModelFlags(new Command('eval'))
      .description("measure a model's accuracy on labelled rows")
      .argument('<file>', 'a file of texts and labels')
      .option('--json', 'print the figures as JSON, in fractions'),
  ),
).action(async (file: string, flags: Flags) => {
  const { reading, rest } = splitFlags(flags);
  const { json, ...computing } = rest;
  const { evaluate } = await import('../../training/evaluate.js');
  const model = await openModel(computing, file);
  const { rows, notes } = await readLabelledFiles([file], {
    ...reading,
    ...(model.knowsAspects ? {} : { aspectColumn: false }),
    trees: model.architecture === 'tree-renn',
  });
  const evaluation = await evaluate(model, rows);
  for (const note of [...notes, ...(evaluation.labelRules ?? [])]) say(note);
  await writeStdout([`${json ? JSON.stringify(evaluation) : describe(evaluation)}\n`]);
});
