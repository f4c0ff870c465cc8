import { createHash } from 'node:crypto';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { fileError } from './file-errors.js';

const DIGITS = 32;

/** Strings are hashed apart from the JSON, as escaping them would take longer than all the rest. */
export function digest(value: unknown): string {
  const strings: string[] = [];
  const shape = JSON.stringify(value, (_, each) => {
    if (typeof each !== 'string') return each;
    strings.push(each);
    return `${each.length}`;
  });
  return createHash('sha256')
    .update(shape)
    .update(strings.join(''), 'utf16le')
    .digest('hex')
    .slice(0, DIGITS);
}

/**
 * The answers that a long job has got, in order, so that running it again need not work them out again. Each is kept
 * under a digest of its question, so a changed input or model gives none.
 */
export class Journal<Answer> {
  readonly #old: AsyncIterator<string> | undefined;
  #writer: FileHandle | undefined;
  /** The length of the old entries that were good. */
  #recalledBytes = 0;
  #hasDiverged = false;

  private constructor(
    private readonly path: string,
    private readonly reader: FileHandle | undefined,
  ) {
    this.#old = reader?.readLines({ autoClose: false })[Symbol.asyncIterator]();
  }

  static async open<Answer>(path: string): Promise<Journal<Answer>> {
    return new Journal(path, await open(path).catch(() => undefined));
  }

  /** The next old answer, if it is whole and to this question. Ask in order. */
  async recall(question: string): Promise<Answer | undefined> {
    const line: string = (await this.#old?.next())?.value ?? '';
    const json = line.slice(DIGITS);
    this.#hasDiverged ||= line.slice(0, DIGITS) !== digest([question, json]);
    if (this.#hasDiverged) return undefined;
    this.#recalledBytes += Buffer.byteLength(line) + 1;
    return JSON.parse(json);
  }

  /** Give each answer that was not recalled, in order. */
  async keep(question: string, answer: Answer): Promise<void> {
    // These two would end a line for its reader.
    const json = JSON.stringify(answer).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
    try {
      if (!this.#writer) {
        this.#writer = await open(this.path, 'a', 0o600);
        await this.#writer.truncate(this.#recalledBytes);
      }
      await this.#writer.appendFile(`${digest([question, json])}${json}\n`);
    } catch (error) {
      throw fileError(error, 'write', this.path);
    }
  }

  async close(isFinished: boolean): Promise<void> {
    await this.#old?.return?.();
    await Promise.all([this.reader?.close(), this.#writer?.close()]);
    if (isFinished) await rm(this.path, { force: true });
  }
}
