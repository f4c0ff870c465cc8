// Scoring and training at other hidden sizes, on one thread and on all. `SENTISHIFT_ISA` chooses the instruction set.
import { availableParallelism } from 'node:os';
import { Command } from 'commander';
import { tokenize, train } from '../src/index.js';
import { benchmarkRows } from './data/corpora.js';
import { median } from './median.js';
import { printRow } from './reproduce/table.js';

const ROUNDS = 5;

new Command('measure-sizes')
  .requiredOption('--data <folder>', 'the data sets')
  .action(async ({ data }: { data: string }) => {
    const rows = (await benchmarkRows(data, 'en')).filter((_, i) => i % 4 === 0);
    const texts = rows.map(({ text }) => text);
    const tokens = texts.reduce((sum, text) => sum + tokenize(text).length, 0);
    printRow(['hidden size', 'threads', 'thousands of tokens scored a second', 'seconds for 2 epochs']);
    for (const hiddenSize of [64, 128, 200, 256]) {
      for (const threads of new Set([1, availableParallelism()])) {
        const start = performance.now();
        const { model } = await train({ data: rows, hiddenSize, device: 'cpu', threads, epochs: 2 });
        const training = (performance.now() - start) / 1000;
        const rates: number[] = [];
        while (rates.length < ROUNDS) {
          const start = performance.now();
          await model.predict(texts);
          rates.push(tokens / (performance.now() - start));
        }
        await model.close();
        printRow([`${hiddenSize}`, `${threads}`, median(rates).toFixed(0), training.toFixed(1)]);
      }
    }
  })
  .parseAsync();
