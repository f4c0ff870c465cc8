// Lets an interrupted job carry on. A job does the same things in the same order each time, so a second run simply
// starts again, and each `fit` in it skips to the last epoch that the first run saved.
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { fileError } from '../data/file-errors.js';
import { replaceFile } from '../data/replace-file.js';

export interface Checkpoint<State> {
  load(): Promise<State | undefined>;
  /** Does nothing until there is enough work to lose. */
  save(state: () => Promise<State>, isLast: boolean): Promise<void>;
}

const LEAST_INTERVAL_MS = 1000;
/** Saving takes at most about one part in this many of the time. */
const SAVING_SHARE = 20;

export class Checkpoints {
  /** Whether any was loaded. */
  resumed = false;
  #count = 0;
  #interval = LEAST_INTERVAL_MS;

  /** `identity` stands for all that the job depends on. */
  constructor(
    readonly folder: string,
    private readonly identity: string,
  ) {}

  /** For the job's next `fit`. `start` tells it from any other that could be in its place. */
  next<State>(start: string): Checkpoint<State> {
    const [path, key] = [join(this.folder, `${this.#count++}`), `${this.identity} ${start}`];
    let savedAt = performance.now();
    let exists = false;
    return {
      load: async () => {
        const saved = await readFile(path)
          .then(deserialize)
          .catch(() => undefined);
        exists = saved?.key === key;
        this.resumed ||= exists;
        return exists ? saved.state : undefined;
      },
      save: async (state, isLast) => {
        const now = performance.now();
        if (now - savedAt < (isLast ? LEAST_INTERVAL_MS : this.#interval) && !(isLast && exists)) return;
        await mkdir(this.folder, { recursive: true, mode: 0o700 }).catch((error) => {
          throw fileError(error, 'write', this.folder);
        });
        await replaceFile(path, [serialize({ key, state: await state() })]);
        [savedAt, exists] = [performance.now(), true];
        this.#interval = Math.max(LEAST_INTERVAL_MS, SAVING_SHARE * (savedAt - now));
      },
    };
  }
}
