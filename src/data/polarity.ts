// Lines up the ways in which people write the same three labels. docs/files.md gives the rule.
import { show } from '../arguments.js';
import { SentishiftError } from '../errors.js';
import { invalidData } from './file-errors.js';
import type { Row } from './row.js';
import { rowPlaces } from './row-places.js';

export const POLARITIES = ['negative', 'neutral', 'positive'] as const;
type Polarity = (typeof POLARITIES)[number];

const NAMES = new Map(
  [
    'negative neg 差评 负面 负向 消极',
    'neutral neu 中评 中性 中立',
    'positive pos 好评 正面 正向 积极',
  ].flatMap((names, p) => names.split(' ').map((name) => [name, POLARITIES[p]] as const)),
);
const NUMBER = /^[+-]?\d(?:\.\d+)?$/;
const STARS =
  /^(0\.[5-9]\d*|[1-4](?:\.\d+)?|5(?:\.0+)?) ?(?:stars?|星|\/ ?5|out of 5(?: stars)?)$|^(★{1,5})☆*$/;

/** Up to this share of the rows, a label that is no polarity is taken for a slip. */
const ODD_SHARE = { amongNumbers: 0.2, amongWords: 0.1 };
/** Beside words, a label with this many rows is a class, such as `mixed`. */
const ROWS_OF_A_CLASS = 10;
const MOST_LISTED = 10;

export function foldLabel(label: string): string {
  return label.normalize('NFKC').toLowerCase();
}

/** At most one of these, and none for a label that is no polarity. A bare `number` means nothing without its scale. */
export function readLabel(label: string): { word?: Polarity; stars?: number; number?: number } {
  const folded = foldLabel(label).replace('−', '-').replace(',', '.');
  const stars = folded.match(STARS);
  if (stars) return { stars: stars[2]?.length ?? Number(stars[1]) };
  if (NUMBER.test(folded)) return { number: Number(folded) };
  return NAMES.has(folded) ? { word: NAMES.get(folded) } : {};
}

export function isPolarity(label: string): boolean {
  return Object.keys(readLabel(label)).length > 0;
}

export type Scale = 'rating' | 'signed' | 'binary';

/** Undefined if they could be on several. */
export function scaleOf(numbers: readonly number[]): Scale | undefined {
  if (numbers.every((each) => each >= 0.5 && each <= 5) && numbers.some((each) => each >= 4)) return 'rating';
  if (!numbers.every((each) => each === 0 || Math.abs(each) === 1)) return undefined;
  return numbers.includes(-1) ? 'signed' : numbers.includes(0) ? 'binary' : undefined;
}

export function polarityOn(scale: Scale, number: number): Polarity {
  const middle = { rating: 3, signed: 0, binary: 0.5 }[scale];
  return POLARITIES[Math.sign(number - middle) + 1];
}

export function bareNumbers(labels: readonly string[]): number[] {
  return [...new Set(labels.flatMap((label) => readLabel(label).number ?? []))];
}

interface Meaning {
  polarity: Polarity;
  /** For a rating. */
  stars?: number;
}

/** Undefined if some label is no polarity at all, and `ambiguous` if bare numbers could be on several scales. */
function meaningsOf(
  labels: readonly string[],
  hasNeutral: boolean,
): Map<string, Meaning> | 'ambiguous' | undefined {
  if (!labels.every(isPolarity)) return undefined;
  const scale = scaleOf(bareNumbers(labels));
  const meanings = new Map<string, Meaning>();
  for (const label of labels) {
    const { word, number = Number.NaN, stars = scale === 'rating' ? number : undefined } = readLabel(label);
    if (word) meanings.set(label, { polarity: word });
    else if (stars !== undefined) meanings.set(label, { polarity: polarityOn('rating', stars), stars });
    else if (!scale || (scale === 'binary' && hasNeutral)) return 'ambiguous';
    else meanings.set(label, { polarity: polarityOn(scale, number) });
  }
  return meanings;
}

export const labelOf = (row: Row): string => `${row?.label ?? ''}`.trim();

export function listLabels(labels: readonly string[]): string {
  return labels.slice(0, MOST_LISTED).map(show).join(', ') + (labels.length > MOST_LISTED ? ', ...' : '');
}

/** One `N/A` among ratings would otherwise make a class of each rating. */
function refuseOddLabel(name: string, rows: readonly Row[], known: ReadonlySet<string> = new Set()): void {
  const counts = new Map<string, number>();
  for (const label of rows.map(labelOf)) if (label !== '') counts.set(label, (counts.get(label) ?? 0) + 1);
  const rowsOf = (labels: string[]): number =>
    labels.reduce((sum, label) => sum + (counts.get(label) ?? 0), 0);
  const labels = [...counts.keys()];
  const usual = labels.filter(isPolarity);
  const odd = labels.filter((label) => !isPolarity(label) && !known.has(foldLabel(label)));
  const areWords = usual.every((label) => readLabel(label).word);
  const slip = odd.find((label) => !areWords || rowsOf([label]) < ROWS_OF_A_CLASS);
  const isRare =
    rowsOf(odd) <= ODD_SHARE[areWords ? 'amongWords' : 'amongNumbers'] * rowsOf([...usual, ...odd]);
  if (slip === undefined || !isRare || meaningsOf(usual, false) === 'ambiguous') return;
  const index = rows.findIndex((row) => labelOf(row) === slip);
  const problem = `the label ${show(slip)} is no polarity, unlike the rest (${listLabels(usual.sort())}); correct it, or leave it blank`;
  const place = rowPlaces.get(rows[index]);
  throw place
    ? invalidData(place.path, place.line, problem)
    : new SentishiftError('INVALID_DATA', `${name}, at index ${index}: ${problem}`);
}

export function distinctLabels(rows: readonly Row[]): string[] {
  return [...new Set(rows.map(labelOf))].filter((label) => label !== '').sort();
}

/** The label for each polarity, where `labels` have one each for negative and positive, and at most one for neutral. */
function byPolarity(labels: readonly string[]): Map<Polarity, string> | undefined {
  const meanings = meaningsOf(labels, false);
  if (typeof meanings !== 'object' || [...meanings.values()].some(({ stars }) => stars)) return undefined;
  const names = new Map([...meanings].map(([label, { polarity }]) => [polarity, label]));
  return names.size === labels.length && names.has('negative') && names.has('positive') ? names : undefined;
}

/** What rows must be lined up with where there is no model yet: their own labels, unless a polarity has several. */
export function labelsToLearn(name: string, rows: readonly Row[], keepsRatings: boolean): readonly string[] {
  refuseOddLabel(name, rows);
  const labels = distinctLabels(rows);
  const meanings = meaningsOf(labels, false);
  if (typeof meanings !== 'object' || new Set(labels.map(foldLabel)).size < 2) return labels;
  const all = [...meanings.values()];
  const ratings = new Set(all.map(({ stars }) => stars));
  if (keepsRatings && !ratings.has(undefined) && ratings.size === new Set(labels.map(foldLabel)).size)
    return labels;
  if (byPolarity([...new Set(labels.map(foldLabel))])) return labels;
  return POLARITIES.filter(
    (each) => each !== 'neutral' || all.some(({ polarity, stars }) => polarity === each && !stars),
  );
}

/** Renames labels to `known` ones of the same polarity. `rules` says what was done, in a sentence, if anything was. */
export function lineUp<T extends Row>(
  name: string,
  rows: readonly T[],
  known: readonly string[],
): { rows: readonly T[]; rules: string[] } {
  const labels = distinctLabels(rows);
  const folded = new Set(known.map(foldLabel));
  if (known.length > 0) refuseOddLabel(name, rows, folded);
  const strangers = labels.filter((label) => !folded.has(foldLabel(label)));
  const names = byPolarity(known);
  const meanings = names && strangers.length > 0 ? meaningsOf(labels, names.has('neutral')) : undefined;
  if (!names || !meanings) return { rows, rules: [] };
  if (meanings === 'ambiguous') {
    const found = `the labels of ${name} (${listLabels(labels)}) could be on more than one scale`;
    throw new SentishiftError('INVALID_DATA', `${found}; write them as ${known.join(', ')}, or as "2 stars"`);
  }
  const renamed = new Map(
    [...meanings].map(([label, { polarity, stars }]) => [
      label,
      names.get(polarity) ?? (stars ? undefined : polarity),
    ]),
  );
  return relabelled(name, rows, renamed);
}

/** Each label in `renamed` gives way to its new name, or to none. */
export function relabelled<T extends Row>(
  name: string,
  rows: readonly T[],
  renamed: ReadonlyMap<string, string | undefined>,
): { rows: readonly T[]; rules: string[] } {
  const changed = [...renamed].filter(([label, to]) => foldLabel(to ?? '') !== foldLabel(label));
  if (changed.length === 0) return { rows, rules: [] };
  // Of many decimal ratings, those at each end of a polarity are enough.
  const listed = changed.filter(
    ([, to], i) => changed.length <= MOST_LISTED || changed[i - 1]?.[1] !== to || changed[i + 1]?.[1] !== to,
  );
  const rule = listed.map(([label, to]) => `${label} as ${to ?? 'unlabelled'}`).join(', ');
  return {
    rows: rows.map((row) => (renamed.has(labelOf(row)) ? { ...row, label: renamed.get(labelOf(row)) } : row)),
    rules: [`In ${name}, read ${rule}${listed.length < changed.length ? ', and the rest likewise' : ''}.`],
  };
}
