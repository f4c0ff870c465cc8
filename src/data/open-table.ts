import { parse } from '../arguments.js';
import { LONGEST_TEXT } from '../text/tokenize.js';
import { invalidData } from './file-errors.js';
import { filePath, readOptions } from './file-options.js';
import { type Format, inputFormat } from './format.js';
import { linesOf, parserFor } from './line-sources.js';
import { openBytes } from './open-bytes.js';
import type { Emit, TableOptions, TableRecord } from './record-parser.js';
import { PLACEHOLDER } from './triple-parser.js';

export type { TableOptions, TableRecord };

/** An open file. Iterate over it once, for its records in batches that are never empty. */
export interface Table extends AsyncIterable<TableRecord[]> {
  readonly path: string;
  readonly format: Format;
  readonly options: TableOptions;
  /** For JSON Lines, the keys seen so far. */
  readonly columns: readonly string[];
  /** Undefined only for an empty file. */
  readonly textColumn: string | undefined;
  /** For JSON Lines, undefined until a row with a label has been read. */
  readonly labelColumn: string | undefined;
  /** Bytes on disk, or undefined for a pipe. `bytesRead` ends at this, for a gzipped file too. */
  readonly size: number | undefined;
  readonly bytesRead: number;
  /** Needed only if the table is not iterated over, or to end a read that waits on a pipe. */
  close(): void;
}

/** Files of aspects in three lines are often named .txt, and a pipe has no name. */
function formatOfStart(lines: readonly string[]): Format | undefined {
  const first = lines.find((text) => text.trim() !== '') ?? '';
  return first.startsWith('<?xml ') ? 'xml' : first.includes(PLACEHOLDER) ? 'seg' : undefined;
}

/** Opens a file, or standard input for `-`, and reads as far as its first records, to learn the columns. */
export async function openTable(path: string, options: TableOptions = {}): Promise<Table> {
  const { labels: _, labelsOptional: __, keepsFaults, ...reading } = options;
  parse(filePath, path, 'path');
  const { format: named, signal } = parse(readOptions, reading, 'options');
  let format = named ?? inputFormat(path);
  const records: TableRecord[] = [];
  const emit: Emit = (text, label, line, source, problem) => {
    const fault =
      text.length > LONGEST_TEXT
        ? `the text is over the limit of ${LONGEST_TEXT.toLocaleString('en-US')} characters`
        : problem;
    if (fault === undefined) records.push({ text, label: label?.trim() || undefined, line, source });
    else if (keepsFaults) records.push({ text: '', label: undefined, line, source, fault });
    else throw invalidData(path, line, fault);
  };
  let parser = await parserFor(format, path, options, emit);
  const bytes = await openBytes(path, signal);

  async function* readBatches(): AsyncGenerator<TableRecord[], void> {
    let line = 1;
    const source = await linesOf(format, path, bytes, options, (names) => parser.declare?.(names));
    for await (const lines of source) {
      const found = line === 1 && format === 'txt' && !named ? formatOfStart(lines) : undefined;
      if (found) [format, parser] = [found, await parserFor(found, path, options, emit)];
      for (const text of lines) parser.push(text, line++);
      parser.pause?.();
      if (records.length > 0) yield records.splice(0);
    }
    parser.end();
    if (records.length > 0) yield records;
  }

  const batches = readBatches();
  const first = await batches.next().catch((error) => {
    bytes.close();
    throw error;
  });
  return {
    path,
    format,
    options,
    size: bytes.size,
    close: bytes.close,
    get columns() {
      return parser.columns;
    },
    get textColumn() {
      return parser.textColumn;
    },
    get labelColumn() {
      return parser.labelColumn;
    },
    get bytesRead() {
      return bytes.read;
    },
    async *[Symbol.asyncIterator]() {
      try {
        if (!first.done) yield first.value;
        yield* batches;
      } finally {
        bytes.close();
      }
    },
  };
}
