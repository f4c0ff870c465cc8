import { extname } from 'node:path';
import { SentishiftError } from '../errors.js';
import { fileName } from './file-errors.js';

export const FORMATS = [
  'csv',
  'tsv',
  'jsonl',
  'json',
  'xlsx',
  'parquet',
  'txt',
  'conllu',
  'xml',
  'seg',
  'blitzer',
] as const;
export type Format = (typeof FORMATS)[number];

const ALIASES = new Map<string, Format>([
  ['ndjson', 'jsonl'],
  ['tab', 'tsv'],
  ['raw', 'seg'],
  ['review', 'blitzer'],
]);

const WRITTEN = ['csv', 'tsv', 'jsonl', 'json', 'xlsx'] as const;
export type OutputFormat = (typeof WRITTEN)[number];

/** Names that promise a format which we do not write: CSV under one of them would only mislead. */
const FOREIGN = ['xls', 'ods', 'parquet', 'zip', 'conllu', 'xml', 'seg', 'raw', 'review', 'safetensors'];

/** Whether a table has columns that its user named. */
export function hasOwnColumns(format: Format): boolean {
  return format === 'parquet' || WRITTEN.includes(format as OutputFormat);
}

export function isGzipName(path: string): boolean {
  return /\.gz$/i.test(path);
}

/** The extension in lower case, without its dot and looking past `.gz`. */
export function extensionOf(path: string): string {
  return extname(path.toLowerCase().replace(/\.gz$/, '')).slice(1);
}

function namedFormat(path: string): Format | undefined {
  const extension = extensionOf(path);
  return FORMATS.find((format) => format === extension) ?? ALIASES.get(extension);
}

export function inputFormat(path: string): Format {
  const format = path === '-' ? 'txt' : namedFormat(path);
  if (format) return format;
  throw new SentishiftError(
    'INVALID_ARGUMENT',
    `${fileName(path)}: the extension is none of ${FORMATS.join(', ')}; ` +
      'save the file as one of those, or say which it is with --format',
  );
}

export function outputFormat(path: string, input: Format): OutputFormat {
  if (FOREIGN.includes(extensionOf(path))) {
    throw new SentishiftError(
      'INVALID_ARGUMENT',
      `${fileName(path)}: cannot write .${extensionOf(path)}; name the output .csv, .tsv, .jsonl, .json or .xlsx`,
    );
  }
  // A workbook is written only under its own name, and most formats have no room for added columns.
  const format = namedFormat(path) ?? (input === 'xlsx' ? 'csv' : input === 'parquet' ? 'jsonl' : input);
  return WRITTEN.find((each) => each === format) ?? 'tsv';
}
