// A caller's aspect rows, as the classifier and the tagger each learn from them.
import { show } from '../../arguments.js';
import type { Row } from '../../data/row.js';
import { locateAspect, marked, type Span } from '../../text/mentions.js';
import { badData, type LabelledRow, labelledRows } from '../rows.js';

/** A text, with all the mentions in it. */
export interface TaggedText {
  text: string;
  spans: Span[];
}

export interface AspectRows {
  /** Their texts are `marked` ones. */
  labelled: (LabelledRow & { group: string; span: Span })[];
  tagged: TaggedText[];
  /** How many rows said nothing of their aspects. */
  skipped: number;
}

const keyOf = ({ start, end }: Span): string => `${start} ${end}`;
const isGiven = (value: unknown): boolean => value !== undefined && value !== null && value !== '';

export function hasAspects(rows: unknown): boolean {
  return Array.isArray(rows) && rows.some((row) => isGiven(row?.aspect));
}

/** A row with an aspect and no label teaches only the tagger. One with neither is left out, unless it has `noAspect`. */
export function aspectRows(name: string, rows: readonly Row[]): AspectRows {
  const withLabels = labelledRows(name, rows);
  const candidates = rows.map((row, i) =>
    isGiven(row.aspect) ? locateAspect(row, (problem) => badData(`${name}[${i}]: ${problem}`)) : [],
  );
  const byText = new Map<string, Map<string, Span>>();
  for (const [i, { text, noAspect }] of rows.entries())
    if (!byText.has(text) && (candidates[i].length > 0 || noAspect)) byText.set(text, new Map());
  const spans = new Array<Span | undefined>(rows.length);
  // Rows that have a choice take the mentions that the others leave.
  for (const i of [...rows.keys()].sort(
    (a, b) => Number(candidates[a].length > 1) - Number(candidates[b].length > 1),
  )) {
    const taken = byText.get(rows[i].text);
    const span = candidates[i].find((each) => !taken?.has(keyOf(each))) ?? candidates[i][0];
    if (span) taken?.set(keyOf(span), span);
    spans[i] = span;
  }
  return {
    labelled: withLabels.map(({ text, label, index }) => {
      const span = spans[index as number];
      if (span) return { text: marked(text, span), label, index, group: text, span };
      throw badData(
        `${name}[${index}] has a label but no aspect, and an aspect model needs both (in a file, name the column with --aspect-column): ${show(text)}`,
      );
    }),
    skipped: rows.filter(({ text }) => !byText.has(text)).length,
    tagged: [...byText].map(([text, own]) => ({
      text,
      spans: [...own.values()].sort((a, b) => a.start - b.start),
    })),
  };
}
