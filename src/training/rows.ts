import { invalidArgument, show } from '../arguments.js';
import { foldLabel } from '../data/polarity.js';
import type { Row } from '../data/row.js';
import { SentishiftError } from '../errors.js';
import type { Random } from '../nn/random.js';
import { isText, notText } from '../text/tokenize.js';

export interface LabelledRow {
  text: string;
  label: string;
  /** What rows that must not be parted by a split have in common, if not their text. */
  group?: string;
  /** Its place among the caller's rows. */
  index?: number;
}

export function groupOf({ text, group = text }: LabelledRow): string {
  return group;
}

/** More than this is a column of ids or texts, taken for the labels by mistake. */
const MOST_LABELS = 256;
const MOST_HELD_BACK = 5000;
/** Fewer rows than this say nothing, and are better trained on. */
export const LEAST_HELD_BACK = 10;

export function badData(message: string): SentishiftError {
  return new SentishiftError('INVALID_DATA', message);
}

/** Checks a caller's rows, and returns those that have a label. As in files, a label is a trimmed string. */
export function labelledRows(name: string, rows: unknown): LabelledRow[] {
  if (!Array.isArray(rows)) throw invalidArgument(name, 'an array of { text, label } rows', rows);
  const labelled: LabelledRow[] = [];
  for (const [i, row] of rows.entries()) {
    if (typeof row !== 'object' || row === null)
      throw invalidArgument(`${name}[${i}]`, 'a { text, label } row', row);
    const { text, label } = row;
    if (!isText(text)) throw notText(`${name}[${i}].text`, text);
    if (label === undefined || label === null) continue;
    if (typeof label !== 'string' && typeof label !== 'boolean' && !Number.isFinite(label)) {
      throw invalidArgument(`${name}[${i}].label`, 'a string', label);
    }
    if (`${label}`.trim() !== '') labelled.push({ text, label: `${label}`.trim(), index: i });
  }
  return respell(labelled, []);
}

/** Checks that they are rows, and gives them back. */
export function checkedRows(name: string, rows: unknown): readonly Row[] {
  labelledRows(name, rows);
  return rows as Row[];
}

/** `Positive` and `positive` are one label, spelt as in `known`, or else as it first occurs. */
export function respell<T extends LabelledRow>(rows: readonly T[], known: readonly string[]): T[] {
  const spellings = new Map(known.map((label) => [foldLabel(label), label]));
  return rows.map((row) => {
    const folded = foldLabel(row.label);
    if (!spellings.has(folded)) spellings.set(folded, row.label);
    return { ...row, label: spellings.get(folded) as string };
  });
}

/** The labelled rows that there is something to learn from. */
export function trainingRows(name: string, rows: unknown): LabelledRow[] {
  return labelledRows(name, rows).filter(({ text }) => text.trim() !== '');
}

export function listOf(labels: readonly string[]): string {
  return labels.slice(0, 6).map(show).join(', ') + (labels.length > 6 ? ', ...' : '');
}

/** The distinct labels in order, if they are enough to learn from. */
export function labelsOf(name: string, rows: readonly LabelledRow[]): string[] {
  const labels = [...new Set(rows.map(({ label }) => label))].sort();
  if (labels.length === 0) throw badData(`${name} has no labelled rows with text`);
  if (labels.length === 1) {
    throw badData(`every labelled row of ${name} is ${show(labels[0])}; learning needs two or more classes`);
  }
  if (labels.length > MOST_LABELS) {
    throw badData(
      `${name} has ${labels.length} labels (${listOf(labels)}), and the limit is ${MOST_LABELS}; check the label column`,
    );
  }
  return labels;
}

export interface Split {
  training: LabelledRow[];
  validation: LabelledRow[];
}

/** Each class's distinct texts, in a random order. */
function textsByClass(rows: readonly LabelledRow[], random: Random): string[][] {
  const classes = new Map<string, string[]>();
  for (const [text, label] of new Map(rows.map((row) => [groupOf(row), row.label]))) {
    if (!classes.has(label)) classes.set(label, []);
    classes.get(label)?.push(text);
  }
  return [...classes.values()].map((texts) => random.shuffled(texts));
}

/** Copies of a text stay on one side, or validation would reward memorising. */
function holding(rows: readonly LabelledRow[], texts: readonly string[]): Split {
  const held = new Set(texts);
  return {
    training: rows.filter((row) => !held.has(groupOf(row))),
    validation: rows.filter((row) => held.has(groupOf(row))),
  };
}

/** Holds back `share` of each class, up to a limit. Every class keeps a row for training. */
export function split(rows: readonly LabelledRow[], share: number, random: Random): Split {
  const heldShare = Math.min(share, MOST_HELD_BACK / rows.length);
  const held = textsByClass(rows, random).flatMap((texts) =>
    texts.slice(0, Math.floor(texts.length * heldShare)),
  );
  return holding(rows, held.length < LEAST_HELD_BACK ? [] : held);
}

/** Splits in which each row is held back once, with the classes spread evenly. There are none for too few rows. */
export function folds(rows: readonly LabelledRow[], count: number, random: Random): Split[] {
  const texts = textsByClass(rows, random).flat();
  return Array.from({ length: texts.length < LEAST_HELD_BACK ? 0 : count }, (_, fold) =>
    holding(
      rows,
      texts.filter((_, i) => i % count === fold),
    ),
  );
}
