import { Command } from 'commander';
import type { DeviceOptions } from '../../runtime/device.js';
import { type ModelFlags, withModelFlags } from '../open-model.js';
import { withDeviceFlags } from '../options.js';
import { drainOnSignal } from '../signals.js';
import { say } from '../terminal.js';

export const workerCommand = withDeviceFlags(
  withModelFlags(new Command('worker'))
    .description('score chunks of files for "score --queue"')
    .requiredOption('--queue <url>', 'the Redis server, such as redis://localhost:6379'),
  false,
).action(async ({ queue, model, ...options }: ModelFlags & DeviceOptions & { queue: string }) => {
  const worker = await (await import('../../serve/worker.js')).startWorker(queue, model, options, say);
  drainOnSignal(() => worker.close());
  say(`Working on ${worker.queue}`);
});
