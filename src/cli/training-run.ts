import { checkOutput } from '../data/check-output.js';
import { writeStdout } from '../data/write-stdout.js';
import type { Model } from '../models/model.js';
import { savePath } from '../models/model-path.js';
import { percent } from '../text/figures.js';
import type { Progress } from '../training/job.js';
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
  run(onProgress: (progress: Progress) => void): Promise<{ model: Pick<Model, 'save'>; report: Report }>;
  describe(report: Report): string[];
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
  const { model, report } = await withProgress((show) =>
    run((progress) => {
      for (const note of notes.splice(0)) say(note);
      if (!('epoch' in progress)) return show(TITLES[progress.stage], progress.fraction);
      const { stage, epoch, epochs, fraction, loss, validation } = progress;
      const accuracy =
        validation?.accuracy === undefined ? '' : `, validation ${percent(validation.accuracy)}`;
      show(TITLES[stage], fraction, `epoch ${epoch}/${epochs}, loss ${loss.toFixed(3)}${accuracy}`);
    }),
  );
  await model.save(output);
  await writeStdout((json ? [JSON.stringify(report)] : describe(report)).map((line) => `${line}\n`));
  say(`Saved ${output}`);
  return report;
}
