import { Command } from 'commander';
import { readDataset } from '../../data/read-dataset.js';
import type { TrainParserOptions } from '../../training/parser.js';
import { number, withDeviceFlags } from '../options.js';
import { onCpuIfSmall } from '../small-input.js';
import { runTraining } from '../training-run.js';

interface Flags extends Omit<TrainParserOptions, 'data'> {
  output: string;
}

export const trainParserCommand = withDeviceFlags(
  new Command('train-parser')
    .description("train a parser for a treebank's language")
    .argument('<file...>', 'CoNLL-U files')
    .requiredOption('-o, --output <file>', 'the parser file to write')
    .option('--epochs <count>', 'passes over the treebank (default: 40)', number)
    .option('--seed <number>', 'the same seed gives the same parser (default: 0)', number),
).action(async (files: string[], { output, ...options }: Flags) => {
  const { trainParser } = await import('../../training/parser.js');
  const data = (
    await Promise.all(files.map((file) => readDataset(file, { format: 'conllu', trees: true })))
  ).flat();
  await runTraining({
    inputs: files,
    output,
    notes: [],
    run: async (hooks) => ({
      model: await trainParser({ ...onCpuIfSmall(options, 'training', files), data, ...hooks }),
      report: null,
    }),
    describe: () => [],
  });
});
