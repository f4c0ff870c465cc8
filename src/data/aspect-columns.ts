// The cells that make a record one of an aspect, in any format.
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
  const [[start], [end]] = [matchColumns(columns, 'start'), matchColumns(columns, 'end')];
  const places = start === undefined ? [found] : end === undefined ? [found, start] : [found, start, end];
  return {
    names: places.map((place) => columns[place]),
    read({ source, line }) {
      const object = typeof source === 'string' ? JSON.parse(source) : undefined;
      const values = places.map((place) => (object ? object[columns[place]] : source[place]) ?? '');
      if (typeof values[0] === 'object')
        throw invalidData(path, line, 'a row can name only one aspect, as a string');
      const [aspect, from, to] = values.map(String);
      if (aspect.trim() === '') return format === 'xml' ? { noAspect: true } : {};
      if (!from?.trim()) return { aspect };
      return to?.trim() ? { aspect, start: Number(from), end: Number(to) } : { aspect, start: Number(from) };
    },
  };
}

/** With the offsets, if any, in UTF-16 units. It is an error if the text lacks the aspect. */
export function checkedCells(path: string, { text, line }: TableRecord, cells: AspectCells): AspectCells {
  if (cells.aspect === undefined) return cells;
  const spans = locateAspect({ ...cells, text }, (problem) => invalidData(path, line, problem));
  return cells.start === undefined
    ? cells
    : { aspect: text.slice(spans[0].start, spans[0].end), ...spans[0] };
}
