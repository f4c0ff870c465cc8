import { stat } from 'node:fs/promises';
import { SentishiftError, throwIfAborted } from '../errors.js';
import { fileError, invalidData } from './file-errors.js';
import { jsonEncoder, PARSERS, withRawDecimals } from './parquet-cells.js';

const BATCH_ROWS = 512;

/** Each row as a line of JSON Lines, a row group at a time. `onProgress` gets the share that has been read. */
export async function* parquetRows(
  path: string,
  signal: AbortSignal | undefined,
  onColumns: (names: string[]) => void,
  onProgress: (fraction: number) => void,
): AsyncGenerator<string[]> {
  if (path === '-' || !(await stat(path)).isFile())
    throw invalidData(path, undefined, 'Parquet is read from its end, so it must be a file and not a pipe');
  const [{ asyncBufferFromFile, parquetMetadataAsync, parquetRead, parquetSchema }, { compressors }] =
    await Promise.all([import('hyparquet'), import('hyparquet-compressors')]);

  async function* lines(): AsyncGenerator<string[]> {
    const file = await asyncBufferFromFile(path);
    const stored = await parquetMetadataAsync(file);
    const metadata = { ...stored, schema: stored.schema.map(withRawDecimals) };
    const { children: columns } = parquetSchema(stored);
    onColumns(columns.map(({ element }) => element.name));
    const members = columns.map(
      (column) => [JSON.stringify(column.element.name), jsonEncoder(column)] as const,
    );
    const lineOf = (row: unknown[]): string =>
      `{${members.map(([key, encode], c) => `${key}:${encode(row[c])}`)}}`;
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      let rows: unknown[][] = [];
      const onComplete = (all: unknown[][]): void => {
        rows = all;
      };
      await parquetRead({
        file,
        metadata,
        compressors,
        parsers: PARSERS,
        utf8: false,
        rowStart,
        rowEnd,
        onComplete,
      });
      for (let first = 0; first < rows.length; first += BATCH_ROWS) {
        throwIfAborted(signal);
        onProgress((rowStart + Math.min(first + BATCH_ROWS, rows.length)) / Number(metadata.num_rows));
        yield rows.slice(first, first + BATCH_ROWS).map(lineOf);
      }
      rowStart = rowEnd;
    }
  }

  try {
    yield* lines();
  } catch (error) {
    const { errno, message } = error as NodeJS.ErrnoException;
    if (errno || error instanceof SentishiftError) throw fileError(error, 'read', path);
    throw invalidData(path, undefined, `not a readable Parquet file (${message})`);
  }
}
