import { parse } from '../arguments.js';
import { type ReadOptions, readOptions } from './file-options.js';
import { openTable, type Table } from './open-table.js';
import type { Row } from './row.js';

export type { ReadOptions };

/** Reads a CSV, TSV, JSON Lines or plain text file, gzipped or not. A row with a blank label gets none. */
export async function readDataset(path: string, options: ReadOptions = {}): Promise<Row[]> {
  return readRows(await openTable(path, parse(readOptions, options, 'options')));
}

/** The rows of an open table, for a caller that also wants to say which columns were taken. */
export async function readRows(table: Table): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const records of table) {
    for (const { text, label } of records) {
      if (label !== undefined) rows.push({ text, label });
      else if (text.trim() !== '') rows.push({ text });
    }
  }
  return rows;
}
