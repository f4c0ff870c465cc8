// What the commands that stream a file through a model share.
import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { digest, Journal } from '../data/journal.js';
import type { Table, TableRecord } from '../data/open-table.js';
import { resumePath } from '../data/replace-file.js';
import type { Model } from '../models/model.js';
import { pipeline } from '../models/pipeline.js';
import { VERSION } from '../version.js';

const MOST_ROWS = 512;

export function withOutputFlags(command: Command): Command {
  return command
    .argument('[file]', 'CSV, JSON, xlsx, Parquet, plain lines and more; - is standard input', '-')
    .option(
      '-o, --output <file>',
      'where to write, in the format of its extension (default: standard output)',
    )
    .option('--no-escape-formulas', 'leave cells that a spreadsheet would run as they are');
}

/** The reader bounds its batches in bytes. Short rows weigh far more than their bytes, so bound their count too. */
export async function* inParts(table: Table): AsyncGenerator<TableRecord[]> {
  for await (const records of table) {
    for (let start = 0; start < records.length; start += MOST_ROWS)
      yield records.slice(start, start + MOST_ROWS);
  }
}

interface BulkJob<Question, Result> {
  model: Model;
  output: string | undefined;
  parts: AsyncIterable<TableRecord[]>;
  /** How many parts are in hand at once. */
  ahead?: number;
  ask(records: TableRecord[]): Question;
  /** The results must be plain JSON. */
  answer(question: Question, key: string): Promise<Result[]>;
}

export interface Answered<Result> {
  records: TableRecord[];
  results: Result[];
  /** Whether an interrupted run had worked them out. */
  wasRecalled: boolean;
}

/** Gives `write` each part's results in order. Until it has written a file, they are kept beside it for a second try. */
export async function runInBulk<Question, Result>(
  { model, output, parts, ahead = model.chunksAhead, ask, answer }: BulkJob<Question, Result>,
  write: (answers: AsyncIterable<Answered<Result>>) => Promise<void>,
): Promise<void> {
  // Every row is garbage soon after it is read, yet V8 would let the heap grow far. A tighter bound costs speed.
  setFlagsFromString('--heap-growing-percent=200 --semi-space-growth-factor=1');
  const path = await resumePath(output ?? '-');
  const journal = path === undefined ? undefined : await Journal.open<Result[]>(path);
  const answers = pipeline(parts, {
    groupsAhead: ahead,
    groupCost: 1,
    costOf: () => 1,
    async process([records]) {
      const question = ask(records);
      const key = digest([VERSION, model.fingerprint, model.precision, records[0].line, question]);
      const old = await journal?.recall(key);
      return { key, records, results: old ?? (await answer(question, key)), wasRecalled: old !== undefined };
    },
  });
  async function* kept(): AsyncGenerator<Answered<Result>> {
    for await (const each of answers) {
      if (!each.wasRecalled) await journal?.keep(each.key, each.results);
      yield each;
    }
  }
  let isFinished = false;
  try {
    await write(kept());
    isFinished = true;
  } finally {
    await journal?.close(isFinished);
  }
}
