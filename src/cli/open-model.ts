import type { Command } from 'commander';
import { type LoadOptions, loadChoosing } from '../models/load.js';
import type { Model } from '../models/model.js';
import { onCpuIfSmall } from './small-input.js';
import { withProgress } from './terminal.js';

export interface ModelFlags {
  model?: string;
  encoder?: string;
}

export function withModelFlags(
  command: Command,
  about = 'a model file, en or zh (default: the bundled model for each text)',
): Command {
  return command
    .option('-m, --model <model>', about)
    .option('--encoder <folder>', "another place for the model's encoder, if it has one");
}

/** Loads a model to score the file at `input`. An encoder's work for each byte is more like that of training. */
export function openModel({ model, ...options }: ModelFlags & LoadOptions, input: string): Promise<Model> {
  return withProgress((show) =>
    loadChoosing(
      model,
      { ...options, onDownload: (fraction) => show('Downloading the encoder', fraction) },
      (hasEncoder) => onCpuIfSmall(options, hasEncoder ? 'training' : 'scoring', [input]).device,
    ),
  );
}
