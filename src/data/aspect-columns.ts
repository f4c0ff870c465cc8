// The cells that make a record one of an aspect, in any format.
import { show } from '../arguments.js';
import { locateAspect } from '../text/mentions.js';
import { findColumn, matchColumns, missingColumn } from './columns.js';
import { invalidData } from './file-errors.js';
import type { Table, TableRecord } from './open-table.js';
import type { Row } from './row.js';

export type AspectCells = Pick<Row, 'aspect' | 'start' | 'end' | 'noAspect'>;

/** The columns of the formats that are made for aspects. */
export const ASPECT_FORMAT_COLUMNS = ['text', 'aspect', 'start', 'end', 'label'];

export interface AspectColumns {
  /** The aspect's, and then those of its offsets, where there are any. */
  names: string[];
  read(record: TableRecord): AspectCells;
}

/** Among the columns that the table has shown so far. */
export function aspectColumns(table: Table): AspectColumns | undefined {
  const { path, columns, options, format } = table;
  if (options.aspectColumn === false) return undefined;
  const heading = { path, line: undefined, names: columns };
  const found = findColumn(heading, 'aspect', options.aspectColumn);
  if (found === undefined && options.aspectColumn !== undefined && !options.labelsOptional)
    throw missingColumn(heading, 'aspect', options.aspectColumn);
  if (found === undefined || columns[found] === table.textColumn) return undefined;
  const [[start], [end], [none]] = (['start', 'end', 'noAspect'] as const).map((role) =>
    matchColumns(columns, role),
  );
  const places = start === undefined ? [found] : end === undefined ? [found, start] : [found, start, end];
  return {
    names: places.map((place) => columns[place]),
    read({ source, line }) {
      const object = typeof source === 'string' ? JSON.parse(source) : undefined;
      const cellAt = (place: number): unknown => (object ? object[columns[place]] : source[place]) ?? '';
      if (typeof cellAt(found) === 'object')
        throw invalidData(path, line, 'a row can name only one aspect, as a string');
      const [aspect, ...offsets] = places.map((place) => String(cellAt(place)));
      if (aspect.trim() === '')
        return format === 'xml' || /^(true|1)$/i.test(`${cellAt(none)}`) ? { noAspect: true } : {};
      const wrong = offsets.findIndex((cell) => !/^\s*(\d+(\.0)?)?\s*$/.test(cell));
      if (wrong >= 0) {
        const problem = `an aspect's offsets are whole numbers, and ${show(columns[places[wrong + 1]])} has ${show(offsets[wrong])}`;
        throw invalidData(path, line, problem);
      }
      const [from, to] = offsets.map((cell) => cell.trim());
      if (!from) return { aspect };
      return to ? { aspect, start: Number(from), end: Number(to) } : { aspect, start: Number(from) };
    },
  };
}

/** With the offsets, if any, in UTF-16 units. It is an error if the text lacks an aspect that is placed or labelled. */
export function checkedCells(
  path: string,
  { text, label, line }: TableRecord,
  cells: AspectCells,
): AspectCells {
  if (cells.aspect === undefined) return cells;
  const hint = cells.start === undefined ? '; for a column of categories, give --no-aspect-column' : '';
  const [span] = locateAspect({ ...cells, text, label }, (problem) =>
    invalidData(path, line, problem + hint),
  );
  if (!span) return {};
  return cells.start === undefined ? cells : { aspect: text.slice(span.start, span.end), ...span };
}
