import { setImmediate } from 'node:timers/promises';
import { abortError, SentishiftError } from '../errors.js';
import { onAbort } from '../on-abort.js';
import type { Device } from '../runtime/device.js';
import { runAsync, type Steps } from '../runtime/steps.js';
import { Stream } from '../runtime/stream.js';

// Work is measured in UTF-16 units, with this much added for each text, whatever its length.
const TEXT_COST = 128;
/** A request up to this size never waits for a larger one. */
export const SMALL_REQUEST = 16_384;
// A chunk is enough texts to find some of like length, and few enough to hold the event loop for about 1 ms.
// A server's clients wait for their answers, so if one chunk took them all, the other threads would have none.
const LEAST_CHUNKS = { small: 24_576, large: 65_536 };
export const MOST_CHUNK = 262_144;

export function costOf(text: string): number {
  return text.length + TEXT_COST;
}

type Compute<Item, Result> = (stream: Stream, items: Item[]) => Steps<Result[]>;

interface Job<Item, Result> {
  readonly texts: readonly Item[];
  readonly results: Result[];
  /** The first text that no chunk has taken, and the cost from there on. */
  next: number;
  cost: number;
  unanswered: number;
  resolve(results: Result[]): void;
  reject(error: unknown): void;
}

/** Jobs that take turns at a few streams. A chunk merges small jobs, and splits large ones. */
class Line<Item, Result> {
  waitingTexts = 0;
  #waitingCost = 0;
  readonly #jobs = new Set<Job<Item, Result>>();
  readonly #lanes = new Set<Promise<void>>();
  readonly #idleStreams: Stream[] = [];
  #starting: Promise<void> | undefined;

  constructor(
    readonly device: Device,
    readonly leastChunk: number,
    readonly effort: number,
    readonly compute: Compute<Item, Result>,
    readonly costOf: (item: Item) => number,
  ) {}

  add(job: Job<Item, Result>): void {
    this.#jobs.add(job);
    this.waitingTexts += job.texts.length - job.next;
    this.#waitingCost += job.cost;
    // Calls made together share a chunk. On a busy line, so do all that one turn of the event loop brings.
    this.#starting ??= (this.#lanes.size > 0 ? setImmediate() : Promise.resolve()).then(() => {
      this.#starting = undefined;
      this.#start();
    });
  }

  remove(job: Job<Item, Result>): void {
    if (!this.#jobs.delete(job)) return;
    this.waitingTexts -= job.texts.length - job.next;
    this.#waitingCost -= job.cost;
  }

  async close(): Promise<void> {
    await this.#starting;
    while (this.#lanes.size > 0) await Promise.all(this.#lanes);
    for (const stream of this.#idleStreams.splice(0)) stream.close();
  }

  #start(): void {
    // One lane more than threads covers the time that each spends in JavaScript.
    while (this.#jobs.size > 0 && this.#lanes.size <= this.device.threads) {
      const lane: Promise<void> = this.#runChunk().then(() => {
        this.#lanes.delete(lane);
        this.#start();
      });
      this.#lanes.add(lane);
    }
  }

  #takeChunk(): { job: Job<Item, Result>; start: number; end: number }[] {
    const share = this.#waitingCost / (this.device.threads + 1);
    let room = Math.min(Math.max(share, this.leastChunk / this.effort), MOST_CHUNK / this.effort);
    const parts = [];
    for (const job of this.#jobs) {
      if (room <= 0) break;
      this.remove(job);
      const start = job.next;
      while (room > 0 && job.next < job.texts.length) {
        const cost = this.costOf(job.texts[job.next++]);
        room -= cost;
        job.cost -= cost;
      }
      parts.push({ job, start, end: job.next });
      if (job.next < job.texts.length) this.add(job);
    }
    return parts;
  }

  async #runChunk(): Promise<void> {
    const parts = this.#takeChunk();
    try {
      const stream = this.#idleStreams.pop() ?? new Stream(this.device);
      const texts = parts.flatMap(({ job, start, end }) => job.texts.slice(start, end));
      const results = await runAsync(this.compute(stream, texts));
      this.#idleStreams.push(stream);
      let taken = 0;
      for (const { job, start, end } of parts) {
        for (let i = start; i < end; i++) job.results[i] = results[taken++];
        job.unanswered -= end - start;
        if (job.unanswered === 0) job.resolve(job.results);
      }
    } catch (error) {
      for (const { job } of parts) {
        this.remove(job);
        job.reject(error);
      }
    }
  }
}

/** Runs requests off the event loop. Small and large ones have lines of their own, and the device alternates. */
export class Scheduler<Item, Result> {
  readonly #small: Line<Item, Result>;
  readonly #large: Line<Item, Result>;
  readonly #queueLimit: number;

  constructor(
    device: Device,
    queueLimit: number,
    effort: number,
    compute: Compute<Item, Result>,
    costOfItem: (item: Item) => number,
  ) {
    this.#small = new Line(device, LEAST_CHUNKS.small, effort, compute, costOfItem);
    this.#large = new Line(device, LEAST_CHUNKS.large, effort, compute, costOfItem);
    this.#queueLimit = queueLimit;
  }

  /** `texts` must not be empty, nor change afterwards. */
  submit(texts: readonly Item[], signal: AbortSignal | undefined): Promise<Result[]> {
    const waiting = this.#small.waitingTexts + this.#large.waitingTexts;
    let cost = 0;
    for (const text of texts) cost += this.#small.costOf(text);
    const line = cost <= SMALL_REQUEST ? this.#small : this.#large;
    // A bulk job that fills the queue must not turn single texts away.
    if ((line === this.#small ? line.waitingTexts : waiting) >= this.#queueLimit) {
      const message = `${waiting} texts are waiting, and queueLimit is ${this.#queueLimit}; try again later`;
      throw new SentishiftError('QUEUE_FULL', message);
    }
    let stopListening: (() => void) | undefined;
    const done = new Promise<Result[]>((resolve, reject) => {
      const job = {
        texts,
        results: new Array(texts.length),
        next: 0,
        cost,
        unanswered: texts.length,
        resolve,
        reject,
      };
      line.add(job);
      if (!signal) return;
      stopListening = onAbort(signal, () => {
        line.remove(job);
        reject(abortError(signal));
      });
    });
    return stopListening ? done.finally(stopListening) : done;
  }

  /** Waits for the requests already made. */
  async close(): Promise<void> {
    await Promise.all([this.#small.close(), this.#large.close()]);
  }
}
