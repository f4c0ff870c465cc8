import { Command, Option } from 'commander';
import { ARCHITECTURES } from '../../models/model-data.js';
import { percent, plural } from '../../text/figures.js';
import type { TrainOptions, TrainReport } from '../../training/train.js';
import { readLabelledFiles } from '../input.js';
import {
  type SharedFlags,
  splitFlags,
  withAspectColumnFlags,
  withSharedFlags,
  withTrainingFlags,
} from '../options.js';
import { onCpuIfSmall } from '../small-input.js';
import { printable } from '../terminal.js';
import { runTraining } from '../training-run.js';

interface Flags extends SharedFlags, Omit<TrainOptions, 'data'> {
  output: string;
  json?: boolean;
}

function describeTraining({
  rows,
  labels,
  validationRows,
  accuracy,
  bestEpoch,
  history,
  labelRules = [],
}: TrainReport): string[] {
  return [
    ...labelRules.map(printable),
    `Trained on ${plural(rows, 'row')} labelled ${printable(labels.join(', '))}; kept epoch ${bestEpoch} of ${history.length}.`,
    accuracy === null
      ? 'There were too few rows to hold any back for measuring accuracy.'
      : `Accuracy on ${plural(validationRows, 'held-back row')}: ${percent(accuracy)}`,
  ];
}

export const trainCommand = withAspectColumnFlags(
  withSharedFlags(
    withTrainingFlags(
      new Command('train')
        .description('train a model on labelled rows')
        .argument('<file...>', 'files of texts and labels')
        .addOption(
          new Option('--arch <name>', 'the architecture (default: ac-bilstm, or bi-ian for aspects)').choices(
            ARCHITECTURES,
          ),
        ),
    ),
  ),
).action(async (files: string[], flags: Flags) => {
  const { reading, rest } = splitFlags(flags);
  const { output, json, ...options } = onCpuIfSmall(rest, 'training', files);
  const { train } = await import('../../training/train.js');
  const { rows, notes } = await readLabelledFiles(files, {
    ...reading,
    ...((options.arch ?? 'bi-ian') === 'bi-ian' ? {} : { aspectColumn: false }),
    trees: options.arch === 'tree-renn',
  });
  await runTraining({
    inputs: [...files, options.vectors, options.parser],
    output,
    json,
    notes,
    run: (hooks) => train({ ...options, data: rows, ...hooks }),
    describe: describeTraining,
  });
});
