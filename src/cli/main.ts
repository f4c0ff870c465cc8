#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { isClosedPipe } from '../data/file-errors.js';
import { SentishiftError } from '../errors.js';
import { VERSION } from '../version.js';
import { adaptCommand } from './commands/adapt.js';
import { aspectsCommand } from './commands/aspects.js';
import { doctorCommand } from './commands/doctor.js';
import { driftCommand } from './commands/drift.js';
import { evalCommand } from './commands/eval.js';
import { explainCommand } from './commands/explain.js';
import { parseCommand } from './commands/parse.js';
import { scoreCommand } from './commands/score.js';
import { serveCommand } from './commands/serve.js';
import { trainCommand } from './commands/train.js';
import { trainParserCommand } from './commands/train-parser.js';
import { vectorsCommand } from './commands/vectors.js';
import { workerCommand } from './commands/worker.js';
import { inFlagTerms } from './options.js';
import { exitOnSignal } from './signals.js';
import { say } from './terminal.js';

const WRONG_USE = 2;
const OUR_SIDE = new Set(['ADDON_UNAVAILABLE', 'OUT_OF_MEMORY', 'QUEUE_UNAVAILABLE']);

const program = new Command('sentishift')
  .description('Sentiment analysis that adapts to your own domain, in English and Chinese.')
  .version(VERSION)
  .configureOutput({
    outputError: (message) =>
      say(
        message
          .trim()
          .replace(/^error/, 'sentishift')
          .replace('\n', ' '),
      ),
  })
  .exitOverride();

for (const command of [
  scoreCommand,
  aspectsCommand,
  adaptCommand,
  trainCommand,
  evalCommand,
  explainCommand,
  driftCommand,
  parseCommand,
  trainParserCommand,
  vectorsCommand,
  serveCommand,
  workerCommand,
  doctorCommand,
]) {
  program.addCommand(command.copyInheritedSettings(program));
}

exitOnSignal();

program.parseAsync().catch((error: unknown) => {
  if (isClosedPipe(error)) process.exit(0);
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_USE;
  } else if (error instanceof SentishiftError) {
    say(`sentishift: ${inFlagTerms(error.message)}`);
    process.exitCode = OUR_SIDE.has(error.code) ? 1 : WRONG_USE;
  } else {
    throw error;
  }
});
