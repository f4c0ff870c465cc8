import type { Redis } from 'ioredis';
import { digest } from '../data/journal.js';
import { SentishiftError } from '../errors.js';
import type { Model } from '../models/model.js';
import type { Verdict } from '../models/verdicts.js';
import { firstLine, type Precision } from '../runtime/addon.js';
import { VERSION } from '../version.js';

/** A chunk says what must score it, and its result says what did. */
export interface Identity {
  fingerprint: string;
  precision: Precision;
}

export interface Chunk extends Identity {
  texts: string[];
}

export interface Scored extends Identity {
  verdicts: Verdict[];
}

export function identityOf({ fingerprint, precision }: Model): Identity {
  return { fingerprint: digest([VERSION, fingerprint]), precision };
}

/** Each model has its own, so that one Redis serves several. */
export function queueName(model: Model): string {
  return `sentishift-${identityOf(model).fingerprint.slice(0, 16)}`;
}

/** The first connection must work. A later loss is waited out. No message has the URL, which may hold a password. */
export async function connect(
  url: string,
  say: (message: string) => void,
): Promise<{ redis: Redis; bullmq: typeof import('bullmq') }> {
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url))
    throw new SentishiftError('INVALID_ARGUMENT', '--queue: expected a URL such as redis://localhost:6379');
  const [bullmq, { Redis }] = await Promise.all([import('bullmq'), import('ioredis')]).catch((cause) => {
    throw new SentishiftError(
      'QUEUE_UNAVAILABLE',
      'a queue needs two optional packages; run "npm install bullmq ioredis"',
      { cause },
    );
  });
  const redis = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null });
  const { host } = new URL(url);
  await new Promise((resolve, reject) => redis.on('error', reject).connect().then(resolve, reject)).catch(
    (cause) => {
      redis.disconnect();
      const reason = firstLine(cause) || cause.code;
      throw new SentishiftError('QUEUE_UNAVAILABLE', `cannot use Redis at ${host}: ${reason}`, { cause });
    },
  );
  const watch = (): unknown =>
    redis.once('reconnecting', () => {
      say(`Lost Redis at ${host}; waiting for it`);
      redis.once('ready', watch);
    });
  watch();
  return { redis, bullmq };
}
