import { rm, stat } from 'node:fs/promises';
import { checkOutput } from '../data/check-output.js';
import { digest } from '../data/journal.js';
import { resumePath } from '../data/replace-file.js';
import { writeStdout } from '../data/write-stdout.js';
import type { Model } from '../models/model.js';
import { savePath } from '../models/model-path.js';
import { percent } from '../text/figures.js';
import { Checkpoints } from '../training/checkpoints.js';
import type { JobOptions } from '../training/job.js';
import { VERSION } from '../version.js';
import { say, withProgress } from './terminal.js';

const TITLES = {
  download: 'Downloading the encoder',
  encoding: 'Reading the texts',
  selection: 'Training on selected source rows',
  segmenter: 'Learning words and sentences',
  parser: 'Learning trees',
  training: 'Training',
  tagger: 'Learning to find aspects',
  source: 'Training on the source',
  target: 'Adapting',
  'self-training': 'Learning from the unlabelled texts',
  distilling: 'Distilling',
  final: 'Adapting on every row',
};

interface TrainingRun<Report> {
  /** Files that the output must not replace. */
  inputs: (string | undefined)[];
  output: string;
  json?: boolean;
  /** Shown once training has begun, so that a refusal is a single line. */
  notes: string[];
  run(
    hooks: Pick<JobOptions, 'onProgress' | 'checkpoints'>,
  ): Promise<{ model: Pick<Model, 'save'>; report: Report }>;
  describe(report: Report): string[];
}

/** They serve only the same command over the same files, so there are none for a pipe. */
async function checkpointsFor(
  output: string,
  inputs: readonly (string | undefined)[],
): Promise<Checkpoints | undefined> {
  const folder = await resumePath(output);
  const files = await Promise.all(inputs.map((path) => stat(path ?? '').catch(() => undefined)));
  if (folder === undefined || inputs.includes('-') || files.some((file) => file && !file.isFile()))
    return undefined;
  return new Checkpoints(
    folder,
    digest([VERSION, process.argv.slice(2), files.map((file) => [file?.size, file?.mtimeMs])]),
  );
}

/** What `train` and `adapt` share: progress, saving and the report. */
export async function runTraining<Report>({
  inputs,
  output,
  json,
  notes,
  run,
  describe,
}: TrainingRun<Report>): Promise<Report> {
  await checkOutput(savePath(output), inputs);
  const checkpoints = await checkpointsFor(output, inputs);
  const { model, report } = await withProgress((show) =>
    run({
      checkpoints,
      onProgress(progress) {
        for (const note of notes.splice(0)) say(note);
        if (!('epoch' in progress)) return show(TITLES[progress.stage], progress.fraction);
        const { stage, epoch, epochs, fraction, loss, validation } = progress;
        const accuracy =
          validation?.accuracy === undefined ? '' : `, validation ${percent(validation.accuracy)}`;
        show(TITLES[stage], fraction, `epoch ${epoch}/${epochs}, loss ${loss.toFixed(3)}${accuracy}`);
      },
    }),
  );
  await model.save(output);
  if (checkpoints) await rm(checkpoints.folder, { recursive: true, force: true });
  await writeStdout((json ? [JSON.stringify(report)] : describe(report)).map((line) => `${line}\n`));
  for (const note of notes) say(note);
  say(`Saved ${output}${checkpoints?.resumed ? ', having resumed an interrupted run' : ''}`);
  return report;
}
