import { Command } from 'commander';
import { checkOutput } from '../../data/check-output.js';
import { fileName } from '../../data/file-errors.js';
import { openTable } from '../../data/open-table.js';
import { tableWriter } from '../../data/table-writer.js';
import { plural } from '../../text/figures.js';
import { inOrder, rounded, withOutputFlags } from '../bulk.js';
import { columnsTaken } from '../input.js';
import { type ModelFlags, openModel, withModelFlags } from '../open-model.js';
import { type SharedFlags, splitFlags, withSharedFlags } from '../options.js';
import { say, withProgress } from '../terminal.js';

interface Flags extends SharedFlags, ModelFlags {
  output?: string;
  escapeFormulas: boolean;
}

async function score(path: string, flags: Flags): Promise<void> {
  const { reading, rest } = splitFlags(flags);
  const { output, escapeFormulas, ...computing } = rest;
  if (output !== undefined && output !== '-') await checkOutput(output, [flags.model]);
  const model = await openModel(computing, path);
  // A model of aspects is refused before any output.
  await model.predict([]);
  const table = await openTable(path, {
    ...reading,
    labels: false,
    aspectColumn: false,
    trees: model.architecture === 'tree-renn',
  });
  const writer = await tableWriter(table, { output, added: ['sentiment', 'confidence'], escapeFormulas });
  const started = performance.now();
  let rows = 0;
  let unscored = 0;

  await withProgress(
    (show) => {
      async function* batches() {
        const answers = inOrder(model, table, (records) => model.predict(records.map(({ text }) => text)));
        for await (const { records, results: predictions } of answers) {
          const values = predictions.map(({ label, confidence }) => [label, rounded(label, confidence)]);
          rows += records.length;
          unscored += predictions.filter(({ label }) => label === null).length;
          show('Scoring', table.size && table.bytesRead / table.size, plural(rows, 'row'));
          yield { records, values };
        }
      }
      return writer.write(batches());
    },
    // A bar would be drawn over results that go to the same terminal.
    output !== undefined || !process.stdout.isTTY,
  );

  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  const renamed = writer.added[0] === 'sentiment' ? '' : `; the result is in ${writer.added.join(' and ')}`;
  const skipped = unscored === 0 ? '' : `; ${plural(unscored, 'row')} had no word that the model knows`;
  say(
    `${fileName(path)}: scored ${plural(rows, 'row')} in ${seconds} s${columnsTaken(table)}${renamed}${skipped}`,
  );
}

export const scoreCommand = withSharedFlags(
  withOutputFlags(withModelFlags(new Command('score')))
    .summary('add sentiment and confidence to each row of a file')
    .description('Writes each row out again, in order, with its sentiment and confidence.'),
).action(score);
