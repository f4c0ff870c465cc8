// What the `aspects` command asks of each row.
import { aspectColumns, checkedCells } from '../data/aspect-columns.js';
import type { Table, TableRecord } from '../data/open-table.js';
import type { AspectQuery } from '../models/aspects/predict.js';
import { aspectKey, findMentions } from '../text/mentions.js';

const LONGEST_RUN = 500;

/** A text's rows share out its mentions, so they must be in one batch. */
export async function* withTextsWhole(
  table: Table,
  parts: AsyncIterable<TableRecord[]>,
): AsyncGenerator<TableRecord[]> {
  let held: TableRecord[] = [];
  for await (const part of parts) {
    const records = held.concat(part);
    const { text: last } = records[records.length - 1];
    const run = records.length - 1 - records.findLastIndex(({ text }) => text !== last);
    held = aspectColumns(table) && run <= LONGEST_RUN ? records.splice(-run) : [];
    if (records.length > 0) yield records;
  }
  if (held.length > 0) yield held;
}

/**
 * The command's aspects, or else the row's own, or else whatever the tagger finds. Adjacent rows that name one
 * aspect of one text take its mentions in turn, and the last takes the rest.
 */
export function queriesOf(table: Table, records: readonly TableRecord[], named?: string[]): AspectQuery[] {
  const columns = named ? undefined : aspectColumns(table);
  const cells = records.map((record) => (record.fault ? {} : (columns?.read(record) ?? {})));
  let turns = new Map<string, number>();
  return records.map((record, r) => {
    const [{ text }, { aspect, start }] = [record, cells[r]];
    if (text !== records[r - 1]?.text) turns = new Map();
    if (aspect === undefined) return { text, aspects: named };
    if (start !== undefined)
      return {
        text,
        aspects: [checkedCells(table.path, record, cells[r]) as { start: number; end: number }],
      };
    const [key, [mentions]] = [aspectKey(aspect), findMentions(text, [aspect])];
    const turn = turns.get(key) ?? 0;
    turns.set(key, turn + 1);
    if (mentions.length < 2) return { text, aspects: [aspect] };
    let next = r + 1;
    while (records[next]?.text === text && aspectKey(cells[next].aspect ?? '') !== key) next++;
    const first = turn % mentions.length;
    return { text, aspects: mentions.slice(first, records[next]?.text === text ? first + 1 : undefined) };
  });
}
