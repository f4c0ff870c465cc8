import { show } from '../arguments.js';
import { invalidData } from './file-errors.js';
import { jsonMembers } from './json-members.js';
import type { TableRecord } from './record-parser.js';

export type AddedValue = string | number | null;

export interface RecordBatch {
  records: readonly TableRecord[];
  /** For each record, a value for each added column. */
  values: readonly (readonly AddedValue[])[];
}

export interface Layout {
  /** The input file, for messages. */
  path: string;
  columns: readonly string[];
  added: readonly string[];
}

/** How a cell starts that a spreadsheet would run, unless all of it is a signed number or a lone sign. */
const FORMULA = /^(?![+-][\d.,]*(?:e[+-]?\d+)?%?$)[=+\-@\t\r]/i;

/** `name`, or the first of `name_2`, `name_3`... that is not taken. */
export function freeName(name: string, isTaken: (name: string) => boolean): string {
  let free = name;
  for (let n = 2; isTaken(free); n++) free = `${name}_${n}`;
  return free;
}

/** Gives each record of a batch as a JSON object. */
export function objectEncoder({ path, columns, added }: Layout): (batch: RecordBatch) => string[] {
  // A header may repeat a name, and most JSON readers would keep just one of the values.
  const keys: string[] = [];
  for (const name of columns) {
    keys.push(
      keys.includes(name)
        ? freeName(name, (key) => [keys, columns, added].some((all) => all.includes(key)))
        : name,
    );
  }
  const [inputKeys, addedKeys] = [keys, added].map((names) => names.map((name) => JSON.stringify(name)));
  const members = (names: string[], values: readonly AddedValue[]): string =>
    names.map((name, i) => `${name}:${JSON.stringify(values[i])}`).join(',');

  function unclosed({ source, line }: TableRecord): string {
    if (typeof source !== 'string') return `{${members(inputKeys, source)}`;
    const clash = added.find(
      (name, i) => source.includes(addedKeys[i]) && Object.hasOwn(JSON.parse(source), name),
    );
    if (clash === undefined) return source.slice(0, -1);
    const problem = `the key ${show(clash)} first appears here, after it was chosen for the output`;
    throw invalidData(path, line, `${problem}; rename it, or give the first row that key too`);
  }

  return ({ records, values }) =>
    records.map((record, i) => {
      const start = unclosed(record);
      return `${start}${/^\{\s*$/.test(start) ? '' : ','}${members(addedKeys, values[i])}}`;
    });
}

export async function delimitedEncoder(
  delimiter: string,
  escapeFormulas: boolean,
): Promise<(rows: AddedValue[][]) => string> {
  const { formatRows } = (await import('d3-dsv')).dsvFormat(delimiter);
  const textOf = (cell: AddedValue): string =>
    escapeFormulas && typeof cell === 'string' && FORMULA.test(cell) ? `'${cell}` : `${cell ?? ''}`;
  // The empty row ends the last line, without a second copy of the text.
  return (rows) => formatRows([...rows.map((cells) => cells.map(textOf)), []]);
}

/** Gives each record of a batch as cells. */
export function cellEncoder({ path, columns }: Layout): (batch: RecordBatch) => AddedValue[][] {
  const positions = new Map(columns.map((name, i) => [name, i]));

  function cellsOf({ source, line }: TableRecord): readonly string[] {
    if (typeof source !== 'string') return source;
    const cells = columns.map(() => '');
    for (const [key, value] of jsonMembers(source)) {
      const position = positions.get(key);
      if (position === undefined) {
        const problem = `the key ${show(key)} first appears here, after the header was written`;
        throw invalidData(path, line, `${problem}; read from a file instead of a pipe, or write JSON Lines`);
      }
      if (value !== 'null') cells[position] = value[0] === '"' ? JSON.parse(value) : value;
    }
    return cells;
  }

  return ({ records, values }) => records.map((record, i) => [...cellsOf(record), ...values[i]]);
}
