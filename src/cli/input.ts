import { show } from '../arguments.js';
import { fileName } from '../data/file-errors.js';
import type { ReadOptions } from '../data/file-options.js';
import { openTable, type Table } from '../data/open-table.js';
import { readRows } from '../data/read-dataset.js';
import type { Row } from '../data/row.js';
import { plural } from './terminal.js';

export function columnsTaken({ format, textColumn, labelColumn }: Table): string {
  if (format === 'txt' || textColumn === undefined) return '';
  return `, text from ${show(textColumn)}${labelColumn === undefined ? '' : `, labels from ${show(labelColumn)}`}`;
}

/** The files' rows, and a line for each file that says what was read. */
export async function readFiles(
  paths: readonly string[],
  options: ReadOptions,
): Promise<{ rows: Row[]; notes: string[] }> {
  let rows: Row[] = [];
  const notes: string[] = [];
  for (const path of paths) {
    const table = await openTable(path, options);
    const own = await readRows(table);
    const labelled = own.filter(({ label }) => label !== undefined).length;
    notes.push(
      `${fileName(path)}: ${plural(own.length, 'row')}, ${labelled.toLocaleString('en-US')} labelled${columnsTaken(table)}`,
    );
    rows = rows.concat(own);
  }
  return { rows, notes };
}
