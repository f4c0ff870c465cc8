import { extname } from 'node:path';
import { SentishiftError } from '../errors.js';
import { fileName } from './file-errors.js';

export const FORMATS = ['csv', 'tsv', 'jsonl', 'txt', 'conllu', 'xml', 'seg'] as const;
export type Format = (typeof FORMATS)[number];

const ALIASES = new Map<string, Format>([
  ['ndjson', 'jsonl'],
  ['tab', 'tsv'],
  ['raw', 'seg'],
]);

/** Names that promise a format which we do not write: CSV under one of them would only mislead. */
const FOREIGN = [
  'json',
  'xlsx',
  'xls',
  'ods',
  'parquet',
  'zip',
  'conllu',
  'xml',
  'seg',
  'raw',
  'safetensors',
];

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

export function outputFormat(path: string, input: Format): 'csv' | 'tsv' | 'jsonl' {
  if (FOREIGN.includes(extensionOf(path))) {
    throw new SentishiftError(
      'INVALID_ARGUMENT',
      `${fileName(path)}: cannot write .${extensionOf(path)}; name the output .csv, .tsv or .jsonl`,
    );
  }
  const format = namedFormat(path) ?? input;
  // The other formats have no room for added columns.
  return format === 'csv' || format === 'jsonl' ? format : 'tsv';
}
