// How often the bundled models' labels change when a share of each review's words is deleted.
import { Command } from 'commander';
import { load, type WordWeight } from '../src/index.js';
import { Random } from '../src/nn/random.js';
import { percent } from '../src/text/figures.js';
import { benchmarkSets } from './data/corpora.js';

const REVIEWS_OF_EACH_DOMAIN = 100;
const DELETED_SHARE = 0.1;

function without(text: string, words: WordWeight[]): string {
  return words
    .toSorted((a, b) => b.start - a.start)
    .reduce((rest, { start, end }) => rest.slice(0, start) + rest.slice(end), text);
}

new Command('measure-explain')
  .requiredOption('--data <folder>', 'the data sets')
  .action(async ({ data }: { data: string }) => {
    const [model, random] = [await load(), new Random(0)];
    for (const benchmark of ['amazon', 'shopping'] as const) {
      const rows = (await benchmarkSets(data, benchmark)).flatMap((set) =>
        set.slice(0, REVIEWS_OF_EACH_DOMAIN),
      );
      const changed = [0, 0];
      for (const { text } of rows) {
        const { label, words } = await model.explain(text);
        const orders = [words.toSorted((a, b) => b.weight - a.weight), random.shuffled(words)];
        const count = Math.ceil(DELETED_SHARE * words.length);
        const after = await model.predict(orders.map((order) => without(text, order.slice(0, count))));
        for (const [i, each] of after.entries()) changed[i] += Number(each.label !== label) / rows.length;
      }
      console.log(`| ${benchmark} | ${changed.map(percent).join(' | ')} |`);
    }
  })
  .parseAsync();
