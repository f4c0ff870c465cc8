import { Command } from 'commander';
import { checkOutput } from '../../data/check-output.js';
import { fileName } from '../../data/file-errors.js';
import { openTable } from '../../data/open-table.js';
import { type RecordBatch, tableWriter } from '../../data/table-writer.js';
import { type Verdict, verdictsOf } from '../../models/verdicts.js';
import { plural } from '../../text/figures.js';
import { type Answered, inParts, runInBulk, withOutputFlags } from '../bulk.js';
import { columnsTaken } from '../input.js';
import { type ModelFlags, openModel, withModelFlags } from '../open-model.js';
import { type SharedFlags, splitFlags, withSharedFlags } from '../options.js';
import { type ShowProgress, say, withProgress } from '../terminal.js';

interface Flags extends SharedFlags, ModelFlags {
  output?: string;
  escapeFormulas: boolean;
  queue?: string;
}

const ADDED = ['sentiment', 'confidence', 'reason'];
const REASONS = { empty: 'no text', unknown: 'no word that the model knows' };

async function score(path: string, flags: Flags): Promise<void> {
  const { reading, rest } = splitFlags(flags);
  const { output, escapeFormulas, queue: url, ...computing } = rest;
  if (output !== undefined && output !== '-') await checkOutput(output, [flags.model]);
  const model = await openModel(computing, path);
  // A model of aspects is refused before any output.
  await model.predict([]);
  const trees = model.architecture === 'tree-renn';
  const table = await openTable(path, {
    ...reading,
    labels: false,
    aspectColumn: false,
    keepsFaults: true,
    trees,
  });
  const writer = await tableWriter(table, { output, added: ADDED, escapeFormulas });
  const queue =
    url === undefined
      ? undefined
      : await (await import('../../serve/queue.js')).ScoringQueue.open(url, model, say);
  const started = performance.now();
  const tally = { rows: 0, recalled: 0, empty: 0, unknown: 0, faulty: 0, firstFault: 0 };

  async function* batches(
    answers: AsyncIterable<Answered<Verdict>>,
    show: ShowProgress,
  ): AsyncGenerator<RecordBatch> {
    for await (const { records, results, wasRecalled } of answers) {
      const values = results.map(([label, confidence], r) => {
        if (label !== null) return [label, confidence, null];
        const { text, fault, line } = records[r];
        const kind = text.trim() === '' ? 'empty' : 'unknown';
        tally[fault ? 'faulty' : kind]++;
        if (fault) tally.firstFault ||= line;
        return [null, null, fault ?? REASONS[kind]];
      });
      tally.rows += records.length;
      if (wasRecalled) tally.recalled += records.length;
      show('Scoring', table.size && table.bytesRead / table.size, plural(tally.rows, 'row'));
      yield { records, values };
    }
  }

  await withProgress(
    (show) =>
      runInBulk(
        {
          model,
          output,
          parts: inParts(table),
          ahead: queue?.chunksAhead,
          ask: (records) => records.map(({ text }) => text),
          answer: (texts, key) => queue?.score(texts, key) ?? verdictsOf(model, texts),
        },
        (answers) => writer.write(batches(answers, show)),
      ),
    // A bar would be drawn over results that go to the same terminal.
    (output ?? '-') !== '-' || !process.stdout.isTTY,
  ).finally(() => queue?.close());

  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  const notes = [
    `${fileName(path)}: scored ${plural(tally.rows, 'row')} in ${seconds} s${columnsTaken(table)}`,
    tally.recalled > 0 && `resumed after ${plural(tally.recalled, 'row')}`,
    writer.added.some((name, i) => name !== ADDED[i]) && `the result is in ${writer.added.join(', ')}`,
    tally.empty > 0 && `${plural(tally.empty, 'row')} had ${REASONS.empty}`,
    tally.unknown > 0 && `${plural(tally.unknown, 'row')} had ${REASONS.unknown}`,
    tally.faulty > 0 &&
      `${plural(tally.faulty, 'row')} could not be read, the first on line ${tally.firstFault}; see ${writer.added[2]}`,
  ];
  say(notes.filter(Boolean).join('; '));
}

export const scoreCommand = withSharedFlags(
  withOutputFlags(withModelFlags(new Command('score')))
    .summary('add sentiment and confidence to each row of a file')
    .description(
      'Writes each row out again, in order, with its sentiment and confidence, or the reason that it has none.',
    )
    .option('--queue <url>', 'have workers do the scoring, through this Redis server'),
).action(score);
