import { show } from '../arguments.js';
import { aspectColumns } from '../data/aspect-columns.js';
import { fileName } from '../data/file-errors.js';
import type { ReadOptions } from '../data/file-options.js';
import { hasOwnColumns } from '../data/format.js';
import { openTable, type Table } from '../data/open-table.js';
import { type FileRows, poolFiles } from '../data/pool-files.js';
import { readRows } from '../data/read-dataset.js';
import type { Row } from '../data/row.js';
import { SentishiftError } from '../errors.js';
import { plural } from '../text/figures.js';

export function columnsTaken(table: Table): string {
  const { format, textColumn, labelColumn } = table;
  if (!hasOwnColumns(format) || textColumn === undefined) return '';
  return Object.entries({ text: textColumn, aspects: aspectColumns(table)?.names[0], labels: labelColumn })
    .map(([what, name]) => (name === undefined ? '' : `, ${what} from ${show(name)}`))
    .join('');
}

interface Read {
  rows: Row[];
  /** A line for each file, that says what was read, and how its labels were if the files' scales differ. */
  notes: string[];
}

/** A named label column must be in a lone file, unless the name may be meant for others. */
export async function readFiles(
  paths: readonly string[],
  options: ReadOptions,
  hasOthers = false,
): Promise<Read> {
  const files: FileRows[] = [];
  const notes: string[] = [];
  for (const path of paths) {
    const table = await openTable(path, { ...options, labelsOptional: hasOthers || paths.length > 1 });
    const own = await readRows(table);
    const labelled = own.filter(({ label }) => label !== undefined).length;
    notes.push(
      `${fileName(path)}: ${plural(own.length, 'row')}, ${labelled.toLocaleString('en-US')} labelled${columnsTaken(table)}`,
    );
    files.push({ path, rows: own });
  }
  const { rows, rules } = poolFiles(files);
  return { rows, notes: [...notes, ...rules] };
}

/** At least one of the files must have labels. */
export async function readLabelledFiles(paths: readonly string[], options: ReadOptions): Promise<Read> {
  const read = await readFiles(paths, options);
  if (read.rows.some(({ label }) => label !== undefined)) return read;
  const message = `there are no labelled rows in ${paths.map(fileName).join(', ')}; add some, or name their column with --label-column`;
  throw new SentishiftError('INVALID_DATA', message);
}
