// What the commands that stream a file through a model share.
import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import type { Table, TableRecord } from '../data/open-table.js';
import type { Model } from '../models/model.js';
import { pipeline } from '../models/pipeline.js';

const MOST_ROWS = 512;

export function withOutputFlags(command: Command): Command {
  return command
    .argument('[file]', 'CSV, TSV, JSON Lines or plain lines, gzipped or not; - is standard input', '-')
    .option(
      '-o, --output <file>',
      'where to write, in the format of its extension (default: standard output)',
    )
    .option('--no-escape-formulas', 'leave cells that a spreadsheet would run as they are');
}

/** The reader bounds its batches in bytes. Short rows weigh far more than their bytes, so bound their count too. */
async function* inParts(table: Table): AsyncGenerator<TableRecord[]> {
  for await (const records of table) {
    for (let start = 0; start < records.length; start += MOST_ROWS)
      yield records.slice(start, start + MOST_ROWS);
  }
}

/** Runs far enough ahead to keep the model busy. */
export function inOrder<Result>(
  model: Model,
  table: Table,
  answer: (records: TableRecord[]) => Promise<Result[]>,
): AsyncGenerator<{ records: TableRecord[]; results: Result[] }> {
  // Every row is garbage soon after it is read, yet V8 would let the heap grow to several times what is live.
  setFlagsFromString('--heap-growing-percent=30 --semi-space-growth-factor=1');
  return pipeline(inParts(table), {
    groupsAhead: model.chunksAhead,
    groupCost: 1,
    costOf: () => 1,
    process: async ([records]) => ({ records, results: await answer(records) }),
  });
}

/** A confidence as it is written out. */
export function rounded(label: string | null, confidence: number): number | null {
  return label === null ? null : Math.round(confidence * 1e4) / 1e4;
}
