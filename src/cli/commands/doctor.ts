import { Command } from 'commander';
import { writeStdout } from '../../data/write-stdout.js';
import { load } from '../../models/load.js';
import { addon, addonPath } from '../../runtime/addon.js';
import { type ComputeOptions, getDevice } from '../../runtime/device.js';
import { defaultThreads } from '../../runtime/threads.js';
import { LANGUAGES } from '../../text/language.js';
import { withDeviceFlags } from '../options.js';

const SAMPLES = { en: 'It works well.', zh: '很好用。' };

async function* findings({
  precision = 'auto',
  ...options
}: ComputeOptions): AsyncGenerator<[string, string]> {
  const device = getDevice(options);
  yield ['Node', `${process.version} on ${process.platform} ${process.arch}`];
  yield ['Addon', `${addonPath()}${process.env.SENTISHIFT_ADDON ? ' (set by SENTISHIFT_ADDON)' : ''}`];
  const sets = addon()
    .instructionSets()
    .map(({ name }) => name);
  const why = process.env.SENTISHIFT_ISA ? 'set by SENTISHIFT_ISA' : 'the best';
  yield ['Instruction set', `${device.instructionSet.name} (${why}; this processor has ${sets.join(', ')})`];
  yield [
    'Precision',
    `${device.scoringPrecision(precision)} for scoring, ${device.trainingPrecision(precision)} for training`,
  ];
  yield ['Threads', `${device.threads} (${options.threads ? 'set by --threads' : defaultThreads().reason})`];
  yield ['GPU', 'not used (this build has no CUDA back end)'];
  for (const language of LANGUAGES) {
    const model = await load(language, { precision, ...options });
    yield [
      `Model ${language}`,
      `loads, and finds "${SAMPLES[language]}" ${model.predictSync(SAMPLES[language]).label}`,
    ];
  }
}

export const doctorCommand = withDeviceFlags(
  new Command('doctor').description('show which addon, instruction set and threads are in use, and why'),
).action(async (options: ComputeOptions) => {
  for await (const [topic, finding] of findings(options))
    await writeStdout([`${topic.padEnd(17)}${finding}\n`]);
});
