// The submitter's side of scoring on several machines. docs/serving.md describes the protocol.
import { setTimeout } from 'node:timers/promises';
import type { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { SentishiftError } from '../errors.js';
import type { Model } from '../models/model.js';
import type { Verdict } from '../models/verdicts.js';
import { type Chunk, connect, identityOf, queueName, type Scored } from './queue-protocol.js';

const POLL_MS = 10;
const PATIENCE_MS = 3000;
/** What an abandoned job leaves in Redis goes after a day, once any later chunk is done. */
const KEPT = { age: 24 * 60 * 60 };

export class ScoringQueue {
  /** About 16 MB of reviews, which is enough for some dozens of workers. */
  readonly chunksAhead = 64;
  #last: Promise<unknown> = Promise.resolve();
  #isClosed = false;
  #hasWarned = false;

  private constructor(
    private readonly redis: Redis,
    private readonly queue: Queue<Chunk, Scored>,
    private readonly model: Model,
    private readonly say: (message: string) => void,
  ) {}

  static async open(url: string, model: Model, say: (message: string) => void): Promise<ScoringQueue> {
    const { redis, bullmq } = await connect(url, say);
    const queue = new bullmq.Queue<Chunk, Scored>(queueName(model), { connection: redis });
    return new ScoringQueue(
      redis,
      queue.on('error', () => {}),
      model,
      say,
    );
  }

  /** `key` names the work, so a chunk that is sent twice is scored once. */
  score(texts: string[], key: string): Promise<Verdict[]> {
    const chunk = { ...identityOf(this.model), texts };
    const send = () =>
      this.queue.add('score', chunk, {
        jobId: `chunk-${key}`,
        attempts: 3,
        removeOnComplete: KEPT,
        removeOnFail: KEPT,
      });
    // Results are wanted in order, so only the oldest chunk is watched.
    const verdicts = Promise.all([send(), this.#last]).then(() => this.#collect(`chunk-${key}`, send));
    this.#last = verdicts;
    return verdicts.catch((cause: Error) => {
      if (cause instanceof SentishiftError) throw cause;
      throw new SentishiftError(
        'QUEUE_UNAVAILABLE',
        `Redis refused a chunk: ${cause.message.split('\n')[0]}`,
        { cause },
      );
    });
  }

  close(): void {
    this.#isClosed = true;
    this.redis.disconnect();
  }

  async #collect(id: string, send: () => Promise<unknown>): Promise<Verdict[]> {
    for (const start = performance.now(); !this.#isClosed; await setTimeout(POLL_MS)) {
      const state = await this.queue.getJobState(id);
      // Redis has restarted, or another run of the same command has taken it.
      if (state === 'unknown') await send();
      if (state === 'waiting' && performance.now() - start > PATIENCE_MS) await this.#warnOfNoWorker();
      const job = state === 'completed' || state === 'failed' ? await this.queue.getJob(id) : undefined;
      if (!job) continue;
      await job.remove();
      if (state === 'failed')
        throw new SentishiftError('QUEUE_UNAVAILABLE', `a worker failed: ${job.failedReason}`);
      const { verdicts, ...proof } = job.returnvalue;
      if (
        JSON.stringify(proof) === JSON.stringify(identityOf(this.model)) &&
        verdicts.length === job.data.texts.length
      )
        return verdicts;
      throw new SentishiftError(
        'QUEUE_UNAVAILABLE',
        `a worker used another model or precision: ${JSON.stringify(proof)}`,
      );
    }
    throw new SentishiftError('CLOSED', 'the queue is closed');
  }

  async #warnOfNoWorker(): Promise<void> {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    if ((await this.queue.getActiveCount()) === 0)
      this.say(
        `Waiting for a worker on ${this.queue.name}; start "sentishift worker" with the same model and release`,
      );
  }
}
