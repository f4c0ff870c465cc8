// From texts and the aspects asked about to one result for each mention.
import { invalidArgument } from '../../arguments.js';
import type { Precision } from '../../runtime/addon.js';
import type { Steps } from '../../runtime/steps.js';
import type { Stream } from '../../runtime/stream.js';
import { findMentions, LONGEST_ASPECT, marked, type Span } from '../../text/mentions.js';
import { isText, notText } from '../../text/tokenize.js';
import type { Classifier, Prediction } from '../classifier.js';
import { costOf } from '../scheduler.js';
import type { Tagger } from './tagger.js';

/** A string stands for every mention of it. */
export type Aspect = string | Span;

export interface AspectQuery {
  text: string;
  /** By default, those that the tagger finds. */
  aspects?: readonly Aspect[];
}

export type AspectPrediction = Prediction & {
  /** As the text spells it; or as it was asked for, if the text lacks it. */
  aspect: string;
} & (({ found: true } & Span) | { found: false; start: null; end: null });

const MOST_ASPECTS = 10_000;
/** About the length of the sentence that is read for each. */
const MENTION_COST = 128;

export function costOfQuery({ text, aspects }: AspectQuery): number {
  return aspects ? costOf(text) + MENTION_COST * aspects.length : 4 * costOf(text);
}

function checkedAspect(name: string, aspect: unknown, text: string): Aspect {
  if (typeof aspect === 'string' && aspect.trim() !== '' && aspect.length <= LONGEST_ASPECT) return aspect;
  const { start, end } = Object(aspect);
  const fits = 0 <= start && start < end && end <= Math.min(text.length, start + LONGEST_ASPECT);
  if (Number.isInteger(start) && Number.isInteger(end) && fits) return { start, end };
  const span = `a { start, end } within the text's ${text.length}`;
  throw invalidArgument(name, `a string of 1 to ${LONGEST_ASPECT} characters, or ${span}`, aspect);
}

/** A copy, so that the caller may reuse its arrays while we work. */
export function checkedQuery(name: string, query: unknown, common: unknown): AspectQuery {
  const isObject = typeof query === 'object' && query !== null;
  const { text, aspect, aspects = common } = (isObject ? query : { text: query }) as Record<string, unknown>;
  if (aspect !== undefined) throw invalidArgument(`${name}.aspect`, 'nothing; list it in aspects', aspect);
  if (!isText(text)) throw notText(isObject ? `${name}.text` : name, text);
  if (aspects === undefined) return { text };
  const own = aspects === common ? 'aspects' : `${name}.aspects`;
  if (!Array.isArray(aspects) || aspects.length > MOST_ASPECTS)
    throw invalidArgument(own, `an array of up to ${MOST_ASPECTS} strings or spans`, aspects);
  return { text, aspects: Array.from(aspects, (aspect, i) => checkedAspect(`${own}[${i}]`, aspect, text)) };
}

/** Each mention once, in order, and the strings that the text lacks. */
function resolve(text: string, aspects: readonly Aspect[]): { spans: Span[]; absent: string[] } {
  const strings = [...new Set(aspects.filter((aspect) => typeof aspect === 'string'))];
  const found = strings.length > 0 ? findMentions(text, strings) : [];
  const spans = aspects
    .filter((aspect) => typeof aspect !== 'string')
    .concat(found.flat().filter(({ start, end }) => end - start <= LONGEST_ASPECT))
    .sort((a, b) => a.start - b.start || a.end - b.end);
  return {
    spans: spans.filter(({ start, end }, i) => start !== spans[i - 1]?.start || end !== spans[i - 1].end),
    absent: strings.filter((_, i) => found[i].length === 0),
  };
}

export function* predictAspects(
  classifier: Classifier,
  stream: Stream,
  precision: Precision,
  queries: readonly AspectQuery[],
): Steps<AspectPrediction[][]> {
  const raw = queries.flatMap(({ text, aspects }) => (aspects ? [] : [text]));
  const tagged = raw.length > 0 ? yield* (classifier.tagger as Tagger).find(stream, precision, raw) : [];
  let taken = 0;
  const wanted = queries.map(({ text, aspects }) =>
    aspects ? resolve(text, aspects) : { spans: tagged[taken++], absent: [] },
  );
  const texts = wanted.flatMap(({ spans }, q) => spans.map((span) => marked(queries[q].text, span)));
  const predictions = yield* classifier.predict(stream, precision, texts);
  taken = 0;
  return wanted.map(({ spans, absent }, q) => [
    ...spans.map(({ start, end }): AspectPrediction => {
      const { label, confidence, probabilities } = predictions[taken++];
      return {
        aspect: queries[q].text.slice(start, end),
        found: true,
        start,
        end,
        label,
        confidence,
        probabilities,
      };
    }),
    ...absent.map(
      (aspect): AspectPrediction => ({
        aspect,
        found: false,
        start: null,
        end: null,
        ...classifier.noPrediction(),
      }),
    ),
  ]);
}
