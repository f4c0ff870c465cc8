import { checkOutput } from './check-output.js';
import { plainName } from './columns.js';
import { type OutputFormat, outputFormat } from './format.js';
import { gzipIfNamed } from './gzip.js';
import { openTable, type Table } from './open-table.js';
import {
  type AddedValue,
  cellEncoder,
  delimitedEncoder,
  freeName,
  type Layout,
  objectEncoder,
  type RecordBatch,
} from './record-encoders.js';
import { replaceFile } from './replace-file.js';
import { writeStdout } from './write-stdout.js';

export type { AddedValue, RecordBatch };

export interface TableWriterOptions {
  /** Standard output if absent or `-`. */
  output?: string;
  /** The names wanted for the added columns; at least one. */
  added: readonly string[];
  /** On by default. */
  escapeFormulas?: boolean;
}

export interface TableWriter {
  /** The names that the added columns got: `sentiment_2` where the input has a `sentiment`. */
  readonly added: readonly string[];
  /** Writes the whole output, taking batches no faster than they can be written, and closes the table. */
  write(batches: Batches): Promise<void>;
}

/** A header must list keys that only later rows of JSON Lines have, so a file is read through once for them. */
async function everyColumn(table: Table): Promise<readonly string[]> {
  if (!table.format.startsWith('json') || table.size === undefined) return table.columns;
  const scan = await openTable(table.path, table.options);
  for await (const _ of scan);
  return scan.columns;
}

type Batches = AsyncIterable<RecordBatch> | Iterable<RecordBatch>;

async function* asJson(layout: Layout, batches: Batches, inArray: boolean): AsyncGenerator<string> {
  const encode = objectEncoder(layout);
  let before = '[\n';
  for await (const batch of batches) {
    yield inArray ? before + encode(batch).join(',\n') : `${encode(batch).join('\n')}\n`;
    before = ',\n';
  }
  if (inArray) yield before === ',\n' ? '\n]\n' : '[]\n';
}

async function* encoded(
  format: OutputFormat,
  layout: Layout,
  batches: Batches,
  { output, escapeFormulas }: { output: string; escapeFormulas: boolean },
): AsyncGenerator<string | Buffer> {
  if (format === 'json' || format === 'jsonl') return yield* asJson(layout, batches, format === 'json');
  async function* rows(): AsyncGenerator<AddedValue[][]> {
    const encode = cellEncoder(layout);
    if (layout.columns.length > 0) yield [[...layout.columns, ...layout.added]];
    for await (const batch of batches) yield encode(batch);
  }
  if (format === 'xlsx') return yield await (await import('./xlsx-bytes.js')).xlsxBytes(output, rows());
  const encode = await delimitedEncoder(format === 'tsv' ? '\t' : ',', escapeFormulas);
  for await (const batch of rows()) yield encode(batch);
}

async function prepare(table: Table, options: TableWriterOptions): Promise<TableWriter> {
  const { output = '-', escapeFormulas = true } = options;
  const format = outputFormat(output, table.format);
  if (output !== '-') await checkOutput(output, [table.path]);
  const columns = format.startsWith('json') ? table.columns : await everyColumn(table);
  const taken = new Set(columns.map(plainName));
  const added = options.added.map((name) => freeName(name, (free) => taken.has(plainName(free))));
  const layout = { path: table.path, columns, added };

  return {
    added,
    async write(batches) {
      const chunks = encoded(format, layout, batches, { output, escapeFormulas });
      try {
        await (output === '-' ? writeStdout(chunks) : replaceFile(output, gzipIfNamed(output, chunks)));
      } finally {
        table.close();
      }
    },
  };
}

/** Prepares to write the records of `table` out again with added columns. Closes the table if that fails. */
export async function tableWriter(table: Table, options: TableWriterOptions): Promise<TableWriter> {
  try {
    return await prepare(table, options);
  } catch (error) {
    table.close();
    throw error;
  }
}
