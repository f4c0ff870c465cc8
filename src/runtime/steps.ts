import type { Reply } from './addon.js';

/**
 * Work that waits on a stream, written once for both kinds: `runBlocking` drives it on a blocking stream, and
 * `runAsync` on any.
 */
export type Steps<T> = Generator<unknown, T, unknown>;

export function* wait<T>(reply: Reply<T>): Steps<T> {
  return (yield reply) as T;
}

export function waitForAll<T>(replies: Reply<T>[]): Steps<T[]> {
  return wait(replies[0] instanceof Promise ? Promise.all(replies) : (replies as T[]));
}

export function runBlocking<T>(steps: Steps<T>): T {
  let step = steps.next();
  while (!step.done) step = steps.next(step.value);
  return step.value;
}

export async function runAsync<T>(steps: Steps<T>): Promise<T> {
  let step = steps.next();
  while (!step.done) {
    step = await Promise.resolve(step.value).then(
      (value) => steps.next(value),
      (error) => steps.throw(error),
    );
  }
  return step.value;
}
