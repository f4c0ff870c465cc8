// Mentions of aspects: finding them in a text, and marking one for a model to judge.
import { show } from '../arguments.js';
import { addon } from '../runtime/addon.js';
import { sentenceEnds } from './sentences.js';

/** A stretch of a text, in UTF-16 units. */
export interface Span {
  start: number;
  end: number;
}

/** In UTF-16 units. It bounds the work for a mention. */
export const LONGEST_ASPECT = 500;
/** How far a model reads on each side of a mention, within its sentence. */
const REACH = 300;
/** A space to the tokenizer, so that a marked text has the words of the plain one. */
const MARK = '\f';
const TWO_WORDS = /\p{L}\P{L}+\p{L}|\p{Script=Han}{2}/u;

/** The mention's sentence, with a mark on each side of the mention. A classifier of aspects takes this for a text. */
export function marked(text: string, { start, end }: Span): string {
  let before = text.slice(Math.max(start - REACH, 0), start);
  before = before.slice(sentenceEnds(before).at(-1));
  let after = text.slice(end, end + REACH);
  const ends = sentenceEnds(after);
  // As in "The battery? Awful."
  const isBare = ends.length > 0 && !/\p{L}/u.test(after.slice(0, ends[0])) && !TWO_WORDS.test(before);
  after = after.slice(0, ends[Number(isBare)]);
  const plain = (part: string): string => part.replaceAll(MARK, ' ');
  return plain(before) + MARK + plain(text.slice(start, end)) + MARK + plain(after);
}

/** What comes before the mention, the mention, and what comes after. */
export function partsOfMarked(text: string): string[] {
  return text.split(MARK);
}

/** What the spellings of one aspect share. Empty for a string with no token. */
export function aspectKey(aspect: string): string {
  return addon().tokenize(aspect).words.join(' ');
}

/** Each aspect's mentions, in order. They are whole tokens, matched as a model reads them, so case is ignored. */
export function findMentions(text: string, aspects: readonly string[]): Span[][] {
  const { words, spans } = addon().tokenize(text);
  const byFirstWord = new Map<string, { wanted: string[]; found: Span[]; free: number }[]>();
  const all = aspects.map((aspect) => {
    const wanted = addon().tokenize(aspect).words;
    const found: Span[] = [];
    if (!byFirstWord.has(wanted[0])) byFirstWord.set(wanted[0], []);
    byFirstWord.get(wanted[0])?.push({ wanted, found, free: 0 });
    return found;
  });
  for (const [t, word] of words.entries()) {
    for (const aspect of byFirstWord.get(word) ?? []) {
      if (t < aspect.free || aspect.wanted.some((each, i) => words[t + i] !== each)) continue;
      aspect.free = t + aspect.wanted.length;
      aspect.found.push({ start: spans[2 * t], end: spans[2 * aspect.free - 1] });
    }
  }
  return all;
}

interface Claim {
  text: string;
  aspect?: unknown;
  label?: unknown;
  start?: number | null;
  end?: number | null;
}

/**
 * The mentions that a row could mean: one if it has offsets, and none only if it has no label. Most tools count code
 * points, so offsets are read that way too.
 */
export function locateAspect(
  { text, aspect, start, end, label }: Claim,
  fault: (problem: string) => Error,
): Span[] {
  if (typeof aspect !== 'string' || aspect.length > LONGEST_ASPECT || aspectKey(aspect) === '')
    throw fault(`expected an aspect of 1 to ${LONGEST_ASPECT} characters, found ${show(aspect)}`);
  if (start === undefined || start === null) {
    const [spans] = findMentions(text, [aspect]);
    if (spans.length > 0 || (label ?? '') === '') return spans;
    throw fault(`the aspect ${show(aspect)} is not in the text ${show(text)}`);
  }
  const given = { start, end: end ?? start + aspect.length };
  if (!Object.values(given).every((offset) => Number.isInteger(offset) && offset >= 0))
    throw fault(`the aspect's offsets must be whole numbers, and are ${show(start)} and ${show(end)}`);
  const holds = (span: Span): boolean => {
    const there = text.slice(span.start, span.end);
    return span.end <= text.length && (there === aspect || aspectKey(there) === aspectKey(aspect));
  };
  if (holds(given)) return [given];
  const [from, to] = [given.start, given.end].map(
    (count) => [...text.slice(0, 2 * count)].slice(0, count).join('').length,
  );
  if (holds({ start: from, end: to })) return [{ start: from, end: to }];
  throw fault(
    `from ${given.start} to ${given.end} the text has ${show(text.slice(given.start, given.end))}, and not the aspect ${show(aspect)}`,
  );
}
