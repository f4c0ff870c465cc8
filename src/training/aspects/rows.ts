// A caller's aspect rows, as the classifier and the tagger each learn from them.
import { show } from '../../arguments.js';
import type { Row } from '../../data/row.js';
import { aspectKey, locateAspect, marked, type Span } from '../../text/mentions.js';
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

const isGiven = (value: unknown): boolean => value !== undefined && value !== null && value !== '';

export function hasAspects(rows: unknown): boolean {
  return Array.isArray(rows) && rows.some((row) => isGiven(row?.aspect));
}

/** A row with an aspect and no label teaches only the tagger. One with neither is left out, unless it has `noAspect`. */
export function aspectRows(name: string, rows: readonly Row[]): AspectRows {
  const withLabels = labelledRows(name, rows);
  const turns = new Map<string, number>();
  const byText = new Map<string, Map<string, Span>>();
  const spans = rows.map((row, i) => {
    const { text, aspect, noAspect } = row;
    if (!byText.has(text) && (isGiven(aspect) || noAspect)) byText.set(text, new Map());
    if (!isGiven(aspect)) return undefined;
    const mentions = locateAspect(row, (problem) => badData(`${name}[${i}]: ${problem}`));
    const key = mentions.length > 1 ? `${aspectKey(aspect as string)}\n${text}` : '';
    turns.set(key, (turns.get(key) ?? -1) + 1);
    const span = mentions[(turns.get(key) as number) % mentions.length];
    byText.get(text)?.set(`${span.start} ${span.end}`, span);
    return span;
  });
  return {
    labelled: withLabels.map(({ text, label, index }) => {
      const span = spans[index as number];
      if (span) return { text: marked(text, span), label, index, group: text, span };
      throw badData(
        `${name}[${index}] has a label but no aspect, and an aspect model needs both: ${show(text)}`,
      );
    }),
    skipped: rows.filter(({ text }) => !byText.has(text)).length,
    tagged: [...byText].map(([text, own]) => ({
      text,
      spans: [...own.values()].sort((a, b) => a.start - b.start),
    })),
  };
}
