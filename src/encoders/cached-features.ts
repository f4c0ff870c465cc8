import { throwIfAborted } from '../errors.js';
import { runAsync } from '../runtime/steps.js';
import { Stream } from '../runtime/stream.js';
import type { Encoder } from './encoder.js';
import { FeatureCache } from './feature-cache.js';
import type { Reading } from './features.js';

/** In UTF-16 units: about a second of work, which is the most that an abort waits for or a kill loses. */
const CHUNK = { cpu: 12_000, cuda: 250_000 };
/** Raise it when a change to the kernels or the calibration moves the vectors. */
const ARITHMETIC = 1;

export interface FeatureOptions {
  signal?: AbortSignal;
  onProgress?(fraction: number): void;
}

/** Each text's vector, through the disk cache. */
export async function cachedFeatures(
  encoder: Encoder,
  feature: Reading,
  texts: readonly string[],
  { signal, onProgress }: FeatureOptions,
): Promise<(Float32Array | null)[]> {
  const { device } = encoder.network.weights;
  const cache = new FeatureCache([ARITHMETIC, encoder.id.sha256, feature, encoder.precision, device.name]);
  const found = new Map<string, Float32Array | null>();
  const waiting = [...new Set(texts)];
  const total = waiting.reduce((sum, text) => sum + text.length + 1, 0);
  let done = 0;
  let failed = false;

  async function takeChunk(): Promise<string[]> {
    const chunk: string[] = [];
    for (let size = 0; size < CHUNK[device.kind] && waiting.length > 0 && !failed; ) {
      throwIfAborted(signal);
      const text = waiting.pop() as string;
      const cached = await cache.get(text);
      if (cached) found.set(text, cached);
      else chunk.push(text);
      if (cached) done += text.length + 1;
      else size += text.length + 32;
    }
    return chunk;
  }

  async function work(): Promise<void> {
    const stream = new Stream(device);
    try {
      for (let chunk = await takeChunk(); chunk.length > 0; chunk = await takeChunk()) {
        const features = await runAsync(encoder.features(stream, feature, chunk));
        for (const [i, text] of chunk.entries()) {
          found.set(text, features[i]);
          if (features[i]) await cache.set(text, features[i]);
          done += text.length + 1;
        }
        onProgress?.(done / total);
      }
    } catch (error) {
      failed = true;
      throw error;
    } finally {
      stream.close();
    }
  }

  // One stream computes while the other tokenises and writes.
  const outcomes = await Promise.allSettled([work(), work()]);
  await cache.prune();
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  return texts.map((text) => found.get(text) ?? null);
}
