// Writes an Excel workbook. The library holds all of it in memory.
import { SentishiftError } from '../errors.js';
import { fileName } from './file-errors.js';
import type { AddedValue } from './record-encoders.js';

/** Excel's own. */
const [MOST_ROWS, LONGEST_CELL] = [1_048_576, 32_767];
/** What XML or the library would drop or change, and an underscore that would be read as starting an escape. */
const NEEDS_ESCAPE = /(?![\t\n])[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}\ufffd]|_(?=[xX][\da-fA-F]{4})/gu;

function escaped(text: string): string {
  const ofUnit = (unit: string): string =>
    `_x${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`;
  return text.replace(NEEDS_ESCAPE, (character) => character.split('').map(ofUnit).join(''));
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
      ? { type: String, value: value in Object.prototype ? `${value}\0` : escaped(value), format: '@' }
      : value;
  return writeXlsx(rows.map((row) => row.map(cellOf))).toBuffer();
}
