// Flags that mean the same in every command. The API checks their values.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ReadOptions } from '../data/file-options.js';
import { FORMATS } from '../data/format.js';
import { FEATURES } from '../encoders/features.js';
import { FORMS } from '../models/model-data.js';
import { type ComputeOptions, DEVICES, PRECISIONS } from '../runtime/device.js';

export interface SharedFlags extends ComputeOptions, Omit<ReadOptions, 'signal' | 'trees'> {}

export function number(text: string): number {
  if (text.trim() === '' || Number.isNaN(Number(text))) throw new InvalidArgumentError('It is not a number.');
  return Number(text);
}

/** Adds the flags for reading files and for the device. */
export function withSharedFlags(command: Command, { precision = true } = {}): Command {
  command
    .optionsGroup('Reading files:')
    .option('--text-column <name>', 'the column of texts (default: found by name)')
    .option('--label-column <name>', 'the column of labels (default: found by name)')
    .addOption(new Option('--format <format>', 'the format (default: by extension)').choices(FORMATS))
    .option('--sheet <name>', 'the sheet of a workbook that has several')
    .option('--encoding <name>', 'the encoding, such as gb18030 (default: utf-8)');
  return withDeviceFlags(command, precision);
}

export function withAspectColumnFlags(command: Command): Command {
  return command
    .optionsGroup('Reading files:')
    .option('--aspect-column <name>', 'the column of aspects (default: found by name)')
    .option('--no-aspect-column', 'take no notice of a column of aspects');
}

export function withDeviceFlags(command: Command, precision = true): Command {
  command
    .optionsGroup('Computing:')
    .addOption(new Option('--device <device>', 'where to compute').choices(DEVICES))
    .option('--threads <count>', 'how many threads (default: the cores available)', number);
  if (precision)
    command.addOption(new Option('--precision <format>', 'the number format').choices(PRECISIONS));
  return command;
}

/** Adds the flags that `train` and `adapt` share. */
export function withTrainingFlags(command: Command): Command {
  return command
    .requiredOption('-o, --output <model>', 'the model file to write')
    .option('--json', 'print the report as JSON')
    .optionsGroup('Training:')
    .option(
      '--encoder <name>',
      'classify over a frozen transformer: a hub name such as roberta-base, or a folder',
    )
    .addOption(
      new Option('--feature <name>', "the encoder's vector for a text (default: prompt)").choices(FEATURES),
    )
    .option(
      '--vectors <file>',
      'word vectors to start from: a GloVe or word2vec file, en, zh or none (default: bundled)',
    )
    .option(
      '--parser <file>',
      'for tree-renn and sstdf: one from train-parser (default: the bundled English one)',
    )
    .addOption(new Option('--form <name>', 'for bi-ian: the network (default: positional)').choices(FORMS))
    .option('--embedding-size <size>', "the word vectors' width (default: that of the vectors)", number)
    .option('--filters <count>', 'convolution filters (default: 128)', number)
    .option(
      '--hidden-size <size>',
      "LSTM units in each direction, or a tree node's width (default: 128)",
      number,
    )
    .option('--epochs <count>', 'the most passes over the rows (default: by their number)', number)
    .option('--batch-size <rows>', 'rows in a step', number)
    .option('--learning-rate <rate>', "Adam's highest rate", number)
    .option('--seed <number>', 'the same seed gives the same model (default: 0)', number);
}

/** Separates the flags for reading files from the rest. */
export function splitFlags<Flags extends SharedFlags>({
  format,
  textColumn,
  labelColumn,
  aspectColumn,
  encoding,
  sheet,
  ...rest
}: Flags) {
  return { reading: { format, textColumn, labelColumn, aspectColumn, encoding, sheet }, rest };
}

/** The API's `options.hiddenSize` is the command's `--hidden-size`. */
export function inFlagTerms(message: string): string {
  return message.replace(
    /^options\.(\w+)/,
    (_, name: string) => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`,
  );
}
