import { pipeline, Readable } from 'node:stream';
import { isGzipName } from './format.js';
import type { Chunks } from './replace-file.js';

// `pipeline` hands a failure on to its last stream, so whoever iterates over that one sees it.
const seenByReader = (): void => {};

/** Goes by the first bytes rather than the name, so that gzip on standard input works too. */
export async function* gunzipIfNeeded(
  chunks: AsyncGenerator<Buffer>,
  chunkSize: number,
): AsyncGenerator<Buffer> {
  const first = await chunks.next();
  if (first.done) return;
  const whole = (async function* () {
    yield first.value;
    yield* chunks;
  })();
  const [one, two = 0x8b] = first.value;
  if (one !== 0x1f || two !== 0x8b) return yield* whole;
  const { createGunzip } = await import('node:zlib');
  yield* pipeline(Readable.from(whole, { highWaterMark: 1 }), createGunzip({ chunkSize }), seenByReader);
}

export async function* gzipIfNamed(path: string, chunks: Chunks): AsyncGenerator<Uint8Array | string> {
  if (!isGzipName(path)) return yield* chunks;
  const { createGzip } = await import('node:zlib');
  yield* pipeline(Readable.from(chunks, { highWaterMark: 1 }), createGzip(), seenByReader);
}
