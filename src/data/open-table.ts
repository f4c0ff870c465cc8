import { parse } from '../arguments.js';
import { LONGEST_TEXT } from '../text/tokenize.js';
import { conlluParser } from './conllu-parser.js';
import { invalidData } from './file-errors.js';
import { filePath, readOptions } from './file-options.js';
import { type Format, inputFormat } from './format.js';
import { JsonLinesParser } from './json-lines-parser.js';
import { openBytes } from './open-bytes.js';
import { plainParser } from './plain-parser.js';
import { readLines } from './read-lines.js';
import type { Emit, RecordParser, TableOptions, TableRecord } from './record-parser.js';
import { PLACEHOLDER, tripleParser } from './triple-parser.js';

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

async function parserFor(
  format: Format,
  path: string,
  options: TableOptions,
  emit: Emit,
): Promise<RecordParser> {
  if (format === 'txt') return plainParser(path, options, emit);
  if (format === 'conllu') return conlluParser(path, options, emit);
  if (format === 'seg') return tripleParser(path, emit);
  if (format === 'xml') return (await import('./semeval-parser.js')).semEvalParser(path, emit);
  if (format === 'jsonl') return new JsonLinesParser(path, options, emit);
  const { DelimitedParser } = await import('./delimited-parser.js');
  return new DelimitedParser(path, format === 'tsv' ? '\t' : ',', options, emit);
}

/** Opens a file, or standard input for `-`, and reads as far as its first records, to learn the columns. */
export async function openTable(path: string, options: TableOptions = {}): Promise<Table> {
  const { labels: _, labelsOptional: __, ...reading } = options;
  parse(filePath, path, 'path');
  const { format: named, encoding, signal } = parse(readOptions, reading, 'options');
  let format = named ?? inputFormat(path);
  const records: TableRecord[] = [];
  const emit: Emit = (text, label, line, source) => {
    if (text.length > LONGEST_TEXT) {
      throw invalidData(
        path,
        line,
        `the text is over the limit of ${LONGEST_TEXT.toLocaleString('en-US')} characters`,
      );
    }
    records.push({ text, label: label?.trim() || undefined, line, source });
  };
  let parser = await parserFor(format, path, options, emit);
  const bytes = await openBytes(path, signal);

  async function* readBatches(): AsyncGenerator<TableRecord[], void> {
    let line = 1;
    for await (const lines of readLines(path, bytes.chunks, encoding)) {
      // Files of aspects in three lines are often named .txt.
      if (
        line === 1 &&
        format === 'txt' &&
        !named &&
        lines.find((text) => text.trim())?.includes(PLACEHOLDER)
      )
        [format, parser] = ['seg', tripleParser(path, emit)];
      for (const text of lines) parser.push(text, line++);
      parser.pause?.();
      if (records.length > 0) yield records.splice(0);
    }
    parser.end();
    if (records.length > 0) yield records;
  }

  const batches = readBatches();
  const first = await batches.next();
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
      return bytes.bytesRead();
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
