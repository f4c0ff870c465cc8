import { parse } from '../arguments.js';
import { aspectColumns, checkedCells } from './aspect-columns.js';
import { type ReadOptions, readOptions } from './file-options.js';
import { openTable, type Table } from './open-table.js';
import type { Row } from './row.js';
import { rowPlaces } from './row-places.js';

export type { ReadOptions };

/** Reads a file in any of the formats, gzipped or not. A row with a blank label gets none. */
export async function readDataset(path: string, options: ReadOptions = {}): Promise<Row[]> {
  return readRows(await openTable(path, parse(readOptions, options, 'options')));
}

/** The rows of an open table, for a caller that also wants to say which columns were taken. */
export async function readRows(table: Table): Promise<Row[]> {
  const rows: Row[] = [];
  const labels = new Set<string>();
  for await (const records of table) {
    const aspects = aspectColumns(table);
    for (const record of records) {
      const { text, label } = record;
      const cells = aspects && checkedCells(table.path, record, aspects.read(record));
      if (label !== undefined) rows.push({ text, ...cells, label });
      else if (text.trim() !== '') rows.push({ text, ...cells });
      if (label === undefined || labels.has(label)) continue;
      labels.add(label);
      rowPlaces.set(rows[rows.length - 1], { path: table.path, line: record.line });
    }
  }
  return rows;
}
