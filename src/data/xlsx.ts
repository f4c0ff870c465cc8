// Excel workbooks. Their libraries hold a whole one in memory.
import { SentishiftError } from '../errors.js';
import { fileName, invalidData } from './file-errors.js';
import type { AddedValue } from './record-encoders.js';

const MOST_BYTES = 100 * 2 ** 20;
const BATCH_ROWS = 512;
/** Excel's own. */
const [MOST_ROWS, LONGEST_CELL] = [1_048_576, 32_767];

function textOf(cell: unknown): string {
  return cell instanceof Date
    ? cell.toISOString().replace(/T00:00:00.000Z|\.000Z|Z/, '')
    : String(cell ?? '');
}

/** Each row of a sheet as a line of CSV, so that titles, headers and empty rows are found in the same way. */
export async function* xlsxRows(
  path: string,
  chunks: AsyncIterable<Buffer>,
  wanted?: string,
): AsyncGenerator<string[]> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MOST_BYTES)
      throw invalidData(path, undefined, 'the workbook is over the limit of 100 MB; save it as CSV');
    parts.push(chunk);
  }
  const [{ default: readXlsx }, { default: Papa }] = await Promise.all([
    import('read-excel-file/node'),
    import('papaparse'),
  ]);
  const sheets = await readXlsx(Buffer.concat(parts), { trim: false, parseNumber: shortest }).catch(
    ({ message }: Error) => {
      throw invalidData(path, undefined, `not a readable xlsx file (${message.split('\n')[0]})`);
    },
  );
  const chosen = sheets.filter(({ sheet, data }) =>
    wanted === undefined ? data.length > 0 : sheet === wanted,
  );
  if (chosen.length > 1 || (chosen.length === 0 && wanted !== undefined)) {
    const names = sheets.map(({ sheet }) => JSON.stringify(sheet)).join(', ');
    throw invalidData(path, undefined, `the sheets are ${names}; name one of them with --sheet`);
  }
  const rows = chosen[0]?.data ?? [];
  for (let first = 0; first < rows.length; first += BATCH_ROWS)
    yield rows.slice(first, first + BATCH_ROWS).map((row) => `${Papa.unparse([row.map(textOf)])}\n`);
}

/** Excel writes 4.3 as 4.2999999999999998. A whole number keeps all its digits. */
function shortest(literal: string): string {
  return /^-?\d+$/.test(literal) ? literal : `${Number(literal)}`;
}

/** Text goes in as strings, which Excel never runs. */
export async function xlsxBytes(path: string, batches: AsyncIterable<AddedValue[][]>): Promise<Buffer> {
  const rows: AddedValue[][] = [];
  for await (const batch of batches) {
    for (const row of batch) {
      const tooLong = row.some((cell) => typeof cell === 'string' && cell.length > LONGEST_CELL);
      if (rows.push(row) <= MOST_ROWS && !tooLong) continue;
      const limit = tooLong ? '32,767 characters in a cell' : '1,048,576 rows';
      throw new SentishiftError(
        'INVALID_DATA',
        `${fileName(path)}, row ${rows.length}: Excel holds only ${limit}; write CSV`,
      );
    }
  }
  const { default: writeXlsx } = await import('write-excel-file/node');
  // The library looks strings up in a plain object, so `constructor` would spoil the file. It drops a NUL afterwards.
  const cellOf = (value: AddedValue) =>
    typeof value === 'string'
      ? { type: String, value: value in Object.prototype ? `${value}\0` : value, format: '@' }
      : value;
  return writeXlsx(rows.map((row) => row.map(cellOf))).toBuffer();
}
