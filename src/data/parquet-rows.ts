import { stat } from 'node:fs/promises';
import { throwIfAborted } from '../errors.js';
import { fileError, invalidData } from './file-errors.js';

const BATCH_ROWS = 512;

/** `JSON.stringify` refuses a 64-bit integer. */
function jsonOf(value: unknown): string {
  if (typeof value === 'bigint') return `${value}`;
  if (typeof value !== 'object' || value === null || value instanceof Date)
    return JSON.stringify(value ?? null);
  if (Symbol.iterator in value) return `[${Array.from(value as Iterable<unknown>, jsonOf).join(',')}]`;
  return `{${Object.entries(value).map(([key, each]) => `${JSON.stringify(key)}:${jsonOf(each)}`)}}`;
}

/** Each row as a line of JSON Lines, a row group at a time. `onProgress` gets the share that has been read. */
export async function* parquetRows(
  path: string,
  signal: AbortSignal | undefined,
  onProgress: (fraction: number) => void,
): AsyncGenerator<string[]> {
  if (path === '-' || !(await stat(path)).isFile())
    throw invalidData(path, undefined, 'Parquet is read from its end, so it must be a file and not a pipe');
  const [{ asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects }, { compressors }] =
    await Promise.all([import('hyparquet'), import('hyparquet-compressors')]);
  const unreadable = (error: NodeJS.ErrnoException): never => {
    if (error.errno) throw fileError(error, 'read', path);
    throw invalidData(path, undefined, `not a readable Parquet file (${error.message})`);
  };
  const file = await asyncBufferFromFile(path).catch(unreadable);
  const metadata = await parquetMetadataAsync(file).catch(unreadable);
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows);
    const rows = await parquetReadObjects({ file, metadata, compressors, rowStart, rowEnd }).catch(
      unreadable,
    );
    for (let first = 0; first < rows.length; first += BATCH_ROWS) {
      throwIfAborted(signal);
      onProgress((rowStart + Math.min(first + BATCH_ROWS, rows.length)) / Number(metadata.num_rows));
      yield rows.slice(first, first + BATCH_ROWS).map(jsonOf);
    }
    rowStart = rowEnd;
  }
}
