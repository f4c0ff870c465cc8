// Compares each precision with fp32, with the bundled models on the benchmarks' labelled reviews.
import { Command } from 'commander';
import { load } from '../src/index.js';
import { addon } from '../src/runtime/addon.js';
import { LANGUAGES } from '../src/text/language.js';
import { benchmarkRows } from './data/corpora.js';

async function measure({ data }: { data: string }): Promise<void> {
  console.log(
    '| model | instruction set | precision | same label | accuracy | largest change in probability |',
  );
  console.log('| --- | --- | --- | --- | --- | --- |');
  for (const language of LANGUAGES) {
    const rows = await benchmarkRows(data, language);
    const texts = rows.map(({ text }) => text);
    const share = (holds: (i: number) => boolean): string =>
      `${((100 * rows.filter((_, i) => holds(i)).length) / rows.length).toFixed(2)}%`;
    const [best, ...others] = addon().instructionSets();
    process.env.SENTISHIFT_ISA = best.name;
    const exact = await (await load(language, { precision: 'fp32' })).predict(texts);
    // Without VNNI, int8 weights have seven bits.
    const sevenBit = others.filter(({ name }) => name === 'avx2').map(({ name }) => [name, 'int8'] as const);
    for (const [name, precision] of [
      ...(['fp32', 'bf16', 'int8'] as const).map((each) => [best.name, each] as const),
      ...sevenBit,
    ]) {
      process.env.SENTISHIFT_ISA = name;
      const got = await (await load(language, { precision })).predict(texts);
      const change = Math.max(
        ...got.map(({ probabilities }, i) =>
          Math.abs(probabilities.positive - exact[i].probabilities.positive),
        ),
      );
      const figures = [
        share((i) => got[i].label === exact[i].label),
        share((i) => got[i].label === rows[i].label),
        change.toFixed(3),
      ];
      console.log(`| ${[language, name, precision, ...figures].join(' | ')} |`);
    }
  }
}

new Command('measure-precision')
  .requiredOption('--data <folder>', 'the data sets')
  .action(measure)
  .parseAsync();
