// For each format, where its lines come from and what parses them.
import { blitzerParser } from './blitzer-parser.js';
import { conlluParser } from './conllu-parser.js';
import type { Format } from './format.js';
import { JsonLinesParser } from './json-lines-parser.js';
import type { ByteSource } from './open-bytes.js';
import { plainParser } from './plain-parser.js';
import { decodeText, readLines } from './read-lines.js';
import type { Emit, RecordParser, TableOptions } from './record-parser.js';
import { tripleParser } from './triple-parser.js';

export async function parserFor(
  format: Format,
  path: string,
  options: TableOptions,
  emit: Emit,
): Promise<RecordParser> {
  if (format === 'txt') return plainParser(path, options, emit);
  if (format === 'conllu') return conlluParser(path, options, emit);
  if (format === 'seg') return tripleParser(path, emit);
  if (format === 'blitzer') return blitzerParser(path, emit);
  if (format === 'xml') return (await import('./semeval-parser.js')).semEvalParser(path, emit);
  if (format === 'jsonl' || format === 'json' || format === 'parquet')
    return new JsonLinesParser(path, format === 'jsonl' ? 'on each line' : 'for each item', options, emit);
  const { DelimitedParser } = await import('./delimited-parser.js');
  return new DelimitedParser(path, format === 'tsv' ? '\t' : ',', options, emit);
}

/** A format that has no lines gives its rows as those of CSV or JSON Lines. */
export async function linesOf(
  format: Format,
  path: string,
  bytes: ByteSource,
  { encoding, sheet, signal, textColumn }: TableOptions,
  onColumns: (names: string[]) => void,
): Promise<AsyncIterable<string[]>> {
  if (format === 'json')
    return (await import('./json-items.js')).jsonItems(
      path,
      decodeText(path, bytes.chunks, encoding),
      textColumn,
    );
  if (format === 'xlsx') return (await import('./xlsx-rows.js')).xlsxRows(path, bytes.chunks, sheet);
  if (format !== 'parquet') return readLines(path, bytes.chunks, encoding);
  return (await import('./parquet-rows.js')).parquetRows(path, signal, onColumns, (fraction) => {
    bytes.read = fraction * (bytes.size ?? 0);
  });
}
