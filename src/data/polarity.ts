// Lines up the ways in which people write the same three labels. docs/files.md gives the rule.
import { show } from '../arguments.js';
import { SentishiftError } from '../errors.js';
import type { Row } from './row.js';

export const POLARITIES = ['negative', 'neutral', 'positive'] as const;
type Polarity = (typeof POLARITIES)[number];

const NAMES = new Map(
  [
    'negative neg 差评 负面 负向 消极',
    'neutral neu 中评 中性 中立',
    'positive pos 好评 正面 正向 积极',
  ].flatMap((names, p) => names.split(' ').map((name) => [name, POLARITIES[p]] as const)),
);
const NUMBER = /^([+-]?\d)(?:[.,]0+)?$/;
const STARS = /^([1-5])(?:[.,]0+)? ?(?:stars?|星|\/ ?5|out of 5(?: stars)?)$|^(★{1,5})☆*$/;

export function foldLabel(label: string): string {
  return label.normalize('NFKC').toLowerCase();
}

const ofStars = (stars: number): Polarity => POLARITIES[Math.sign(stars - 3) + 1];

interface Meaning {
  polarity: Polarity;
  isRating: boolean;
}

/** Undefined if some label is no polarity at all, and `ambiguous` if bare numbers could be on several scales. */
function meaningsOf(
  labels: readonly string[],
  hasNeutral: boolean,
): Map<string, Meaning> | 'ambiguous' | undefined {
  const meanings = new Map<string, Meaning>();
  const numbers = new Map<string, number>();
  for (const label of labels) {
    const folded = foldLabel(label).replace('−', '-');
    const [name, stars, number] = [NAMES.get(folded), folded.match(STARS), folded.match(NUMBER)];
    if (name) meanings.set(label, { polarity: name, isRating: false });
    else if (stars)
      meanings.set(label, { polarity: ofStars(stars[2]?.length ?? Number(stars[1])), isRating: true });
    else if (number) numbers.set(label, Number(number[1]));
    else return undefined;
  }
  const [least, most] = [Math.min(...numbers.values()), Math.max(...numbers.values())];
  const isRating = least >= 1 && (most === 4 || most === 5);
  const isSigned = least === -1 && most <= 1;
  const isBinary = least === 0 && most <= 1 && !hasNeutral;
  if (numbers.size > 0 && !isRating && !isSigned && !isBinary) return 'ambiguous';
  for (const [label, number] of numbers) {
    const polarity = isRating ? ofStars(number) : POLARITIES[isSigned ? number + 1 : 2 * number];
    meanings.set(label, { polarity, isRating });
  }
  return meanings;
}

const labelOf = (row: Row): string => `${row?.label ?? ''}`.trim();

export function distinctLabels(rows: readonly Row[]): string[] {
  return [...new Set(rows.map(labelOf))].filter((label) => label !== '').sort();
}

/** The label for each polarity, where `labels` have one each for negative and positive, and at most one for neutral. */
function byPolarity(labels: readonly string[]): Map<Polarity, string> | undefined {
  const meanings = meaningsOf(labels, false);
  if (typeof meanings !== 'object' || [...meanings.values()].some(({ isRating }) => isRating))
    return undefined;
  const names = new Map([...meanings].map(([label, { polarity }]) => [polarity, label]));
  return names.size === labels.length && names.has('negative') && names.has('positive') ? names : undefined;
}

/** What rows must be lined up with where there is no model yet: their own labels, unless a polarity has several. */
export function labelsToLearn(rows: readonly Row[], keepsRatings: boolean): readonly string[] {
  const labels = distinctLabels(rows);
  const meanings = meaningsOf(labels, false);
  if (typeof meanings !== 'object' || new Set(labels.map(foldLabel)).size < 2) return labels;
  const all = [...meanings.values()];
  if (keepsRatings && all.every(({ isRating }) => isRating)) return labels;
  if (byPolarity([...new Set(labels.map(foldLabel))])) return labels;
  return POLARITIES.filter(
    (each) => each !== 'neutral' || all.some(({ polarity, isRating }) => polarity === each && !isRating),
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
  const strangers = labels.filter((label) => !folded.has(foldLabel(label)));
  const names = byPolarity(known);
  const meanings = names && strangers.length > 0 ? meaningsOf(labels, names.has('neutral')) : undefined;
  if (!names || !meanings) return { rows, rules: [] };
  if (meanings === 'ambiguous') {
    const found = `the labels of ${name} (${labels.map(show).join(', ')}) could be on more than one scale`;
    throw new SentishiftError('INVALID_DATA', `${found}; write them as ${known.join(', ')}, or as "2 stars"`);
  }
  const renamed = new Map(
    [...meanings].map(([label, { polarity, isRating }]) => [
      label,
      names.get(polarity) ?? (isRating ? undefined : polarity),
    ]),
  );
  const changed = labels.filter((label) => foldLabel(renamed.get(label) ?? '') !== foldLabel(label));
  if (changed.length === 0) return { rows, rules: [] };
  const rule = changed.map((label) => `${label} as ${renamed.get(label) ?? 'unlabelled'}`).join(', ');
  return {
    rows: rows.map((row) => (labelOf(row) === '' ? row : { ...row, label: renamed.get(labelOf(row)) })),
    rules: [`In ${name}, read ${rule}.`],
  };
}
