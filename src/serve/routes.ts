// The API: each route's schemas, for the OpenAPI description, and its work.
import * as v from 'valibot';
import { invalidArgument, parse } from '../arguments.js';
import type { AspectQuery } from '../models/aspects/predict.js';
import type { Model, PredictOptions } from '../models/model.js';
import { costOf } from '../models/scheduler.js';
import { LONGEST_TEXT } from '../text/tokenize.js';

const MOST_TEXTS = 10_000;
/** Each gets an answer, even if its text lacks it. */
const MOST_ASKED = 200_000;
/** An explanation scores about a hundred copies of its text, so its limit is lower. */
const LONGEST_EXPLAINED = 100_000;

interface Work {
  texts: number;
  /** In characters scored. */
  cost: number;
  run(options?: PredictOptions): Promise<object>;
}

interface Route {
  summary: string;
  body: object;
  answer: object;
  /** Throws for a body that cannot be used. */
  plan(model: Model, body: unknown): Work;
}

const object = (properties: Record<string, object>, required = Object.keys(properties)) => ({
  type: 'object',
  properties,
  required,
});
const array = (items: object, maxItems?: number) => ({ type: 'array', items, maxItems });
const [STRING, NUMBER, INTEGER] = ['string', 'number', 'integer'].map((type) => ({ type }));
const nullable = (schema: object) => ({ ...schema, nullable: true });
const TEXT = { ...STRING, maxLength: LONGEST_TEXT };
const SPAN = { start: INTEGER, end: INTEGER };
const ASPECTS = array({ oneOf: [STRING, object(SPAN)] });
const PREDICTION = {
  label: nullable(STRING),
  confidence: NUMBER,
  probabilities: { type: 'object', additionalProperties: NUMBER },
};
const MENTIONS = array(
  object({
    aspect: STRING,
    found: { type: 'boolean' },
    start: nullable(INTEGER),
    end: nullable(INTEGER),
    ...PREDICTION,
  }),
);

export const ERROR = object({ code: STRING, message: STRING });

const bodyOf = <E extends v.ObjectEntries>(entries: E) =>
  v.strictObject(entries, `a JSON object with keys among ${Object.keys(entries).join(', ')}`);
const textList = v.custom<unknown[]>(
  (value) => Array.isArray(value) && value.length <= MOST_TEXTS,
  `an array of up to ${MOST_TEXTS} texts`,
);
const BODIES = {
  predict: bodyOf({ texts: textList }),
  explain: bodyOf({ text: v.string('a string') }),
  aspects: bodyOf({
    text: v.optional(v.string('a string')),
    texts: v.optional(textList),
    aspects: v.optional(v.unknown()),
  }),
};

/** The model checks each text afterwards, and names a wrong one. */
function costOfAll(texts: readonly unknown[]): number {
  const textOf = (each: unknown): unknown => (each as AspectQuery)?.text ?? each;
  return texts
    .map(textOf)
    .reduce<number>((sum, text) => sum + costOf(typeof text === 'string' ? text : ''), 0);
}

export const ROUTES: Record<string, Route> = {
  predict: {
    summary: 'The sentiment of each text, in order',
    body: object({ texts: array(TEXT, MOST_TEXTS) }),
    answer: object({ predictions: array(object(PREDICTION)) }),
    plan(model, body) {
      const { texts } = parse(BODIES.predict, body, 'body');
      return {
        texts: texts.length,
        cost: costOfAll(texts),
        run: async (options) => ({ predictions: await model.predict(texts as string[], options) }),
      };
    },
  },
  explain: {
    summary: "A text's sentiment, with each word's weight for or against it",
    body: object({ text: { ...STRING, maxLength: LONGEST_EXPLAINED } }),
    answer: object({ ...PREDICTION, words: array(object({ text: STRING, ...SPAN, weight: NUMBER })) }),
    plan(model, body) {
      const { text } = parse(BODIES.explain, body, 'body');
      if (text.length > LONGEST_EXPLAINED)
        throw invalidArgument('body.text.length', `at most ${LONGEST_EXPLAINED}`, text.length);
      return {
        texts: 1,
        cost: Math.min(text.length / 4, 100) * costOf(text),
        run: (options) => model.explain(text, options),
      };
    },
  },
  aspects: {
    summary: 'The sentiment of each mention of an aspect: a list for `text`, or a list of lists for `texts`',
    body: object(
      {
        text: TEXT,
        texts: array({ oneOf: [TEXT, object({ text: TEXT, aspects: ASPECTS }, ['text'])] }, MOST_TEXTS),
        aspects: ASPECTS,
      },
      [],
    ),
    answer: object({ aspects: { oneOf: [MENTIONS, array(MENTIONS)] } }),
    plan(model, body) {
      const { text, texts, aspects } = parse(BODIES.aspects, body, 'body');
      if ((text === undefined) === (texts === undefined))
        throw invalidArgument('body', 'either text or texts', body);
      const all = texts ?? [text];
      const asked = all.reduce<number>(
        (sum, each) =>
          sum + (Number(((each as AspectQuery)?.aspects ?? (aspects as unknown[]))?.length) || 0),
        0,
      );
      if (asked > MOST_ASKED)
        throw invalidArgument('body', `at most ${MOST_ASKED} aspects in all, over its texts`, asked);
      return {
        texts: all.length,
        cost: 4 * costOfAll(all) + asked * costOf(''),
        run: async (options) => ({
          aspects: await model.predictAspects(
            (texts ?? text) as string[],
            aspects as string[] | undefined,
            options,
          ),
        }),
      };
    },
  },
};
