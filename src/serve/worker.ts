import { type LoadOptions, load } from '../models/load.js';
import type { Model } from '../models/model.js';
import { verdictsOf } from '../models/verdicts.js';
import type { Precision } from '../runtime/addon.js';
import { type Chunk, connect, identityOf, queueName, type Scored } from './queue-protocol.js';

/** A dead worker's chunks go to another about this long after it last renewed their locks. */
const LOCK_MS = 5000;

export interface RunningWorker {
  queue: string;
  /** Finishes the chunks in hand. */
  close(): Promise<void>;
}

/** Scores the chunks that are sent for this model, each in the precision that it names. */
export async function startWorker(
  url: string,
  name: string | undefined,
  options: LoadOptions,
  say: (message: string) => void,
): Promise<RunningWorker> {
  const first = await load(name, options);
  await first.predict([]);
  const models = new Map<Precision, Promise<Model>>([[first.precision, Promise.resolve(first)]]);
  const { redis, bullmq } = await connect(url, say);

  async function score({ texts, fingerprint, precision }: Chunk): Promise<Scored> {
    // A GPU has no int8.
    const loading =
      models.get(precision) ??
      load(name, { ...options, precision, ...(precision === 'int8' && { device: 'cpu' }) });
    models.set(precision, loading);
    const model = await loading;
    const identity = identityOf(model);
    if (identity.fingerprint !== fingerprint)
      throw new Error('its model file has changed since it started; restart it');
    return { ...identity, verdicts: await verdictsOf(model, texts) };
  }

  const worker = new bullmq.Worker<Chunk, Scored>(queueName(first), ({ data }) => score(data), {
    connection: redis,
    concurrency: first.threads + 2,
    lockDuration: LOCK_MS,
    stalledInterval: LOCK_MS / 2,
    maxStalledCount: 10,
  });
  worker.on('error', () => {}).on('failed', (_, error) => say(`A chunk failed: ${error.message}`));
  await worker.waitUntilReady();
  return {
    queue: worker.name,
    async close() {
      await worker.close(redis.status !== 'ready');
      redis.disconnect();
    },
  };
}
