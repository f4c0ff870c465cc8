// Repeats each row for its mentions, in output that grows no faster than the input.
import { jsonMembers } from '../data/json-members.js';
import type { TableRecord } from '../data/open-table.js';
import type { AddedValue, RecordBatch } from '../data/table-writer.js';

/** In characters. A review of 20,000 characters with 400 mentions is within it. */
const MOST_REPEATED = 10_000_000;
/** Room for a row's id and the like. */
const BRIEF_SIZE = 200;
const BATCH_SIZE = 1_000_000;

function sizeOf({ source }: TableRecord): number {
  return typeof source === 'string' ? source.length : source.reduce((sum, cell) => sum + cell.length + 1, 0);
}

export function isTooLongToRepeat(record: TableRecord, mentions: number): boolean {
  return (mentions - 1) * sizeOf(record) > MOST_REPEATED;
}

/** With only the cells that fit in `BRIEF_SIZE`, from the left. */
function inBrief(record: TableRecord): TableRecord {
  let room = BRIEF_SIZE;
  function fits({ length }: string): boolean {
    if (length > room) return false;
    room -= length;
    return true;
  }
  const { source } = record;
  if (typeof source !== 'string')
    return { ...record, source: source.map((cell) => (fits(cell) ? cell : '')) };
  const members = jsonMembers(source).map(([key, value]) => `${JSON.stringify(key)}:${value}`);
  return { ...record, source: `{${members.filter(fits)}}` };
}

/** `added` has, for each record, the added values of each of its rows. */
export function* mentionRows(
  records: readonly TableRecord[],
  added: readonly AddedValue[][][],
): Generator<RecordBatch> {
  let batch = { records: [] as TableRecord[], values: [] as AddedValue[][] };
  let size = 0;
  for (const [r, whole] of records.entries()) {
    const later = isTooLongToRepeat(whole, added[r].length) ? inBrief(whole) : whole;
    for (const [m, values] of added[r].entries()) {
      if (size > BATCH_SIZE) {
        yield batch;
        [batch, size] = [{ records: [], values: [] }, 0];
      }
      const record = m === 0 ? whole : later;
      batch.records.push(record);
      batch.values.push(values);
      size += sizeOf(record);
    }
  }
  yield batch;
}
