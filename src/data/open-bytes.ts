import { createReadStream, fstat, open } from 'node:fs';
import { addAbortSignal, type Readable } from 'node:stream';
import { promisify } from 'node:util';
import { throwIfAborted } from '../errors.js';
import { fileError, invalidData } from './file-errors.js';
import { gunzipIfNeeded } from './gzip.js';

/** A few hundred reviews: few awaits a row, and about a millisecond of parsing between turns of the event loop. */
const CHUNK_BYTES = 2 ** 18;

export interface ByteSource {
  /** The content, gunzipped if need be. The file closes when the iteration ends. */
  readonly chunks: AsyncIterable<Buffer>;
  /** Bytes on disk, or undefined for a pipe. */
  readonly size: number | undefined;
  /** On the same scale as `size`: before gunzipping. */
  read: number;
  close(): void;
}

async function openStream(path: string): Promise<{ stream: Readable; size?: number }> {
  if (path === '-') return { stream: process.stdin };
  const fd = await promisify(open)(path, 'r');
  const stats = await promisify(fstat)(fd);
  // A file read that waits on a quiet pipe holds a thread, and cannot be cancelled.
  const stream = stats.isFIFO()
    ? new (await import('node:net')).Socket({ fd, writable: false })
    : createReadStream(path, { fd, highWaterMark: CHUNK_BYTES });
  return { stream, size: stats.isFile() ? stats.size : undefined };
}

/** Opens a file, or standard input for `-`. */
export async function openBytes(path: string, signal?: AbortSignal): Promise<ByteSource> {
  throwIfAborted(signal);
  const { stream, size } = await openStream(path).catch((error) => {
    throw fileError(error, 'read', path);
  });
  // An abort before the first read is reported by that read, not as an unhandled event.
  stream.on('error', () => {});
  if (signal) addAbortSignal(signal, stream);

  async function* counted(): AsyncGenerator<Buffer> {
    for await (const chunk of stream) {
      source.read += chunk.length;
      yield chunk;
    }
  }

  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      for await (const chunk of gunzipIfNeeded(counted(), CHUNK_BYTES)) {
        throwIfAborted(signal);
        yield chunk;
      }
    } catch (error) {
      throwIfAborted(signal);
      const { code, message } = error as NodeJS.ErrnoException;
      if (!code?.startsWith('Z_')) throw fileError(error, 'read', path);
      throw invalidData(path, undefined, `the gzip data is cut short or damaged (${message})`);
    } finally {
      stream.destroy();
    }
  }

  const source = { chunks: chunks(), size, read: 0, close: () => stream.destroy() };
  return source;
}
