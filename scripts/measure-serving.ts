// The rate of `serve` under 64 connections of one review each, beside the in-process rate. It needs wrk, as a load
// generator in Node would take a good part of the cores that are being measured.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Command } from 'commander';
import { load } from '../src/index.js';
import { Random } from '../src/nn/random.js';
import { PACKAGE_ROOT } from '../src/runtime/package-root.js';
import { benchmarkRows } from './data/corpora.js';
import { hammer } from './wrk.js';

const ROUNDS = 5;

new Command('measure-serving')
  .requiredOption('--data <folder>', 'the data sets')
  .action(async ({ data }: { data: string }) => {
    const texts = new Random(0).shuffled(await benchmarkRows(data, 'en')).map(({ text }) => text);
    const model = await load();
    const server = spawn(process.execPath, [join(PACKAGE_ROOT, 'dist/cli/main.js'), 'serve', '--port', '0']);
    const url = `${(await once(server.stderr, 'data'))[0]}`.trim().split(' ')[2];
    try {
      for (let round = 0; round <= ROUNDS; round++) {
        const start = performance.now();
        await model.predict([...texts, ...texts]);
        const batch = (2000 * texts.length) / (performance.now() - start);
        const { rate, failed, p99 } = await hammer(
          `${url}/predict`,
          texts.map((text) => ({ texts: [text] })),
          3,
        );
        const share = `${((100 * rate) / batch).toFixed(0)}% of ${batch.toFixed(0)}`;
        if (round > 0)
          console.log(`${rate.toFixed(0)} a second, ${share}; 99% within ${p99} ms; ${failed} failed`);
      }
    } finally {
      server.kill();
    }
  })
  .parseAsync();
