// What an encoder reads for a text. A saved model depends on all of this, so none of it can change.
import { type Language, languageOf } from '../text/language.js';
import type { Architecture } from './families.js';
import type { Feature } from './features.js';
import type { Subwords } from './subwords.js';

export interface Window {
  ids: Int32Array;
  /** Groups of tokens. The text's vector has the mean of each group's states, end to end. */
  focus: number[][];
}

/** What goes before and after a text. Each `_` is a blank. */
const PROMPTS: Record<Language, [string, string]> = {
  en: ['Just_!', ' All in all, it was_. I would_ recommend it. I am very_.'],
  zh: ['太_了！', '总之很_。我_推荐。我_满意。'],
};
const FULL_STOPS: Record<Language, string> = { en: '.', zh: '。' };
export const LONGEST_WINDOW = 512;
const WORD_OR_EMOJI = /[\p{L}\p{Extended_Pictographic}]/u;

export function hasContent(text: string, ids: readonly number[], { unknown }: Subwords): boolean {
  return WORD_OR_EMOJI.test(text) && ids.some((id) => id !== unknown);
}

/** What a text needs before a prompt can follow it. */
export function fullStopFor(text: string): string {
  return /[.!?。！？]/.test(text.trimEnd().slice(-1)) ? '' : FULL_STOPS[languageOf(text)];
}

/** As few as fit, of even length; none for a text with nothing to judge. */
export function windowsOf(
  text: string,
  feature: Feature,
  subwords: Subwords,
  { causal, positions }: Architecture,
): Window[] {
  const { opening, closing } = subwords;
  const mask = causal ? undefined : subwords.mask;
  const ids = subwords.encode(` ${text.trim()}`);
  if (!hasContent(text, ids, subwords)) return [];

  let [before, after]: number[][] = [[], []];
  if (feature === 'prompt') {
    const language = languageOf(text);
    const [first, second] = [PROMPTS[language][0], fullStopFor(text) + PROMPTS[language][1]].map((prompt) =>
      prompt.split('_').map((part) => subwords.encode(part)),
    );
    // With no mask token, the prompt ends where its first blank would be.
    const joined = (parts: number[][]): number[] =>
      parts.flatMap((part, i) => (i === 0 ? part : [mask as number, ...part]));
    [before, after] = mask === undefined ? [[], second[0]] : [joined(first), joined(second)];
  }
  const head = [...opening, ...before];
  const tail = [...after, ...closing];
  const room = Math.min(positions, LONGEST_WINDOW) - head.length - tail.length;
  if (room < 1) throw new Error(`it reads only ${positions} tokens at a time`);

  const count = Math.ceil(ids.length / room);
  const edge = (w: number): number => Math.floor((w * ids.length) / count);
  return Array.from({ length: count }, (_, w) => {
    const window = Int32Array.from([...head, ...ids.slice(edge(w), edge(w + 1)), ...tail]);
    const places = [...window.keys()];
    if (feature === 'mean') return { ids: window, focus: [places] };
    if (feature === 'first' && !causal) return { ids: window, focus: [[0]] };
    if (mask === undefined) return { ids: window, focus: [[window.length - closing.length - 1]] };
    const inPrompt = (place: number): boolean => place < head.length || place >= window.length - tail.length;
    return { ids: window, focus: [places.filter((place) => inPrompt(place) && window[place] === mask)] };
  });
}
