import { inspect } from 'node:util';
import * as v from 'valibot';
import { SentishiftError } from './errors.js';

/** A value as an error message shows it: short, and on one line. */
export function show(value: unknown): string {
  const text = inspect(value, {
    depth: 0,
    maxArrayLength: 3,
    maxStringLength: 40,
    breakLength: Infinity,
  }).split('\n')[0];
  return text.length > 100 ? `${text.slice(0, 100)}...` : text;
}

export function invalidArgument(name: string, expected: string, received: unknown): SentishiftError {
  return new SentishiftError('INVALID_ARGUMENT', `${name}: expected ${expected}, received ${show(received)}`);
}

const isMissing = ({ path, input }: v.GenericIssue): boolean =>
  path?.at(-1)?.origin === 'key' && input === undefined;

/** Checks `value` and fills in defaults. A schema's message, where it has one, says what was expected. */
export function parse<S extends v.GenericSchema>(schema: S, value: unknown, name: string): v.InferOutput<S> {
  const check = (abortEarly: boolean) =>
    v.safeParse(schema, value, { abortEarly, message: (issue) => `${issue.expected}` });
  const result = check(true);
  if (result.success) return result.output;
  const [first] = result.issues;
  // A missing key is most often there under a wrong name, which says more.
  const issue =
    (isMissing(first) && check(false).issues?.find(({ expected }) => expected === 'never')) || first;
  const path = (issue.path ?? []).map(({ key }) => (typeof key === 'number' ? `[${key}]` : `.${key}`));
  throw invalidArgument(name + path.join(''), isMissing(issue) ? 'a value' : issue.message, issue.input);
}

/** An options object in which a misspelt name is an error. */
export function optionsOf<E extends v.ObjectEntries>(entries: E) {
  return v.strictObject(entries, `an object with options among ${Object.keys(entries).join(', ')}`);
}

export function oneOf<const T extends readonly string[]>(choices: T) {
  return v.picklist(choices, `one of ${choices.join(', ')}`);
}

export function integer(min: number, max: number) {
  const fits = (value: unknown): boolean =>
    Number.isInteger(value) && min <= Number(value) && Number(value) <= max;
  return v.custom<number>(fits, `a whole number from ${min} to ${max}`);
}

export function real(min: number, max: number) {
  const fits = (value: unknown): boolean => typeof value === 'number' && min <= value && value <= max;
  return v.custom<number>(fits, `a number from ${min} to ${max}`);
}

export function callback<F>() {
  return v.optional(v.custom<F>((value) => typeof value === 'function', 'a function'));
}

export const signalOption = v.optional(v.instance(AbortSignal, 'an AbortSignal'));
