import { invalidArgument } from '../arguments.js';
import { addon } from '../runtime/addon.js';

/** In UTF-16 units. Memory while scoring grows with a text's length, and no text is ever cut short. */
export const LONGEST_TEXT = 1_000_000;

export interface Token {
  /** The form that models read: lower case, with plain quotes and no accents. */
  word: string;
  /** `text.slice(start, end)` is the token as it was written. */
  start: number;
  end: number;
}

export function isText(value: unknown): value is string {
  return typeof value === 'string' && value.length <= LONGEST_TEXT;
}

export function notText(name: string, value: unknown): Error {
  return typeof value === 'string'
    ? invalidArgument(`${name}.length`, `at most ${LONGEST_TEXT}`, value.length)
    : invalidArgument(name, 'a string', value);
}

/** Splits a text as the models do: English into words, and Chinese into characters. */
export function tokenize(text: string): Token[] {
  if (!isText(text)) throw notText('text', text);
  const { words, spans } = addon().tokenize(text);
  return words.map((word, i) => ({ word, start: spans[2 * i], end: spans[2 * i + 1] }));
}
