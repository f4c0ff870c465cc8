// What an encoder reads for a mention of an aspect. A saved model depends on all of this, so none of it can change.
import { type Language, languageOf } from '../text/language.js';
import { partsOfMarked } from '../text/mentions.js';
import type { Architecture } from './families.js';
import type { Subwords } from './subwords.js';
import { fullStopFor, hasContent, LONGEST_WINDOW, type Window } from './windows.js';

/** Each follows the sentence in turn. `@` is the aspect, and `_` a blank. */
const PROMPTS: Record<Language, string[]> = {
  en: [' So the @ is_.', ' My opinion of the @:_.'],
  zh: ['所以@很_。', '我对@的评价：_。'],
};
/** Of the aspect in a prompt, in UTF-16 units. */
const LONGEST_NAME = 40;

/** A mention's vector has this many parts: the state at each prompt's blank, and the mean of the aspect's own. */
export const ASPECT_PARTS = PROMPTS.en.length + 1;

/** One, or none for a text with nothing to judge. A sentence that does not fit is cut around the mention. */
export function aspectWindows(
  marked: string,
  subwords: Subwords,
  { causal, positions }: Architecture,
): Window[] {
  const [before, aspect, after] = partsOfMarked(marked);
  const text = before + aspect + after;
  // A space belongs to the word after it.
  const lead = before.trim() === '' || /\s$/.test(before) ? ' ' : '';
  const [left, own, right] = [
    before.trim() && ` ${before.trim()}`,
    lead + aspect.trim(),
    after.trimEnd(),
  ].map((part) => subwords.encode(part));
  if (own.length === 0 || !hasContent(text, [...left, ...own, ...right], subwords)) return [];

  const mask = causal ? undefined : subwords.mask;
  const name = aspect.trim().slice(0, LONGEST_NAME);
  const tail = subwords.encode(fullStopFor(text));
  const blanks = PROMPTS[languageOf(text)].map((prompt) => {
    const [opening, rest] = prompt.split('_').map((part) => subwords.encode(part.split('@').join(name)));
    // With no mask token, the state before the blank stands for it.
    const place = tail.push(...opening, ...(mask === undefined ? [] : [mask])) - 1;
    tail.push(...rest);
    return place;
  });
  tail.push(...subwords.closing);

  const room = Math.min(positions, LONGEST_WINDOW) - subwords.opening.length - tail.length;
  if (room < 1) return [];
  const start =
    Math.max(
      0,
      Math.min(
        left.length - Math.max(room - own.length, 0) / 2,
        left.length + own.length + right.length - room,
      ),
    ) | 0;
  const head = [...subwords.opening, ...[...left, ...own, ...right].slice(start, start + room)];
  const first = subwords.opening.length + left.length - start;
  const mention = own.map((_, i) => Math.min(first + i, head.length - 1));
  return [
    {
      ids: Int32Array.from([...head, ...tail]),
      focus: [...blanks.map((place) => [head.length + place]), mention],
    },
  ];
}
