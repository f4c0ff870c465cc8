import { TextDecoder } from 'node:util';
import * as v from 'valibot';
import { oneOf, optionsOf, signalOption } from '../arguments.js';
import { FORMATS, type Format } from './format.js';

export interface ReadOptions {
  /** By default, what the extension says; plain lines for standard input. */
  format?: Format;
  textColumn?: string;
  labelColumn?: string;
  /** By default found by name. With `false`, rows get no aspect. */
  aspectColumn?: string | false;
  /** For a workbook that has several. */
  sheet?: string;
  /** A name that TextDecoder knows. The default is UTF-8. */
  encoding?: string;
  /** For CoNLL-U: a row's text is its document as it stands, trees and all, and not just its words. */
  trees?: boolean;
  signal?: AbortSignal;
}

function isEncoding(value: unknown): boolean {
  try {
    return typeof value === 'string' && Boolean(new TextDecoder(value));
  } catch {
    return false;
  }
}

export const filePath = v.custom<string>(
  (value) => typeof value === 'string' && value !== '' && !value.includes('\0'),
  'the path of a file',
);

const columnName = v.optional(
  v.custom<string>((value) => typeof value === 'string' && value.trim() !== '', 'the name of a column'),
);

export const readOptions = optionsOf({
  format: v.optional(oneOf(FORMATS)),
  textColumn: columnName,
  labelColumn: columnName,
  aspectColumn: v.optional(v.union([v.literal(false), columnName], 'the name of a column, or false')),
  encoding: v.optional(v.custom<string>(isEncoding, 'an encoding such as utf-8, gb18030 or utf-16le')),
  sheet: v.optional(v.string()),
  trees: v.optional(v.boolean()),
  signal: signalOption,
});
