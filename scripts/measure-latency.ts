// How a server feels while it scores in bulk: the event loop's delay, and the wait for a single text.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';
import { Command } from 'commander';
import { load } from '../src/index.js';
import { benchmarkRows } from './data/corpora.js';

const BULK_TEXTS = 100_000;

async function measure({ data }: { data: string }): Promise<void> {
  const reviews = (await benchmarkRows(data, 'en')).map(({ text }) => text);
  const texts = Array.from({ length: BULK_TEXTS }, (_, i) => reviews[i % reviews.length]);
  const model = await load();
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  await setTimeout(5);
  const started = performance.now();
  let seconds = 0;
  const bulk = model.predict(texts).then(() => {
    seconds = (performance.now() - started) / 1000;
  });
  const waits: number[] = [];
  while (seconds === 0) {
    const sent = performance.now();
    await model.predict(reviews[waits.length % reviews.length]);
    waits.push(performance.now() - sent);
    await setTimeout(20);
  }
  await bulk;
  delay.disable();
  waits.sort((a, b) => a - b);
  const line = (at: (percent: number) => number): string =>
    `median ${at(50).toFixed(1)} ms, 99th percentile ${at(99).toFixed(1)} ms, longest ${at(100).toFixed(1)} ms`;
  console.log(`${BULK_TEXTS} reviews in ${seconds.toFixed(1)} s on ${model.threads} threads`);
  console.log(`time between ticks of a 1 ms timer: ${line((percent) => delay.percentile(percent) / 1e6)}`);
  console.log(
    `${waits.length} single texts: ${line((percent) => waits[Math.ceil((waits.length * percent) / 100) - 1])}`,
  );
}

new Command('measure-latency')
  .requiredOption('--data <folder>', 'the data sets')
  .action(measure)
  .parseAsync();
