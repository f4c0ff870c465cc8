import { fileError } from './file-errors.js';
import type { Chunks } from './replace-file.js';

/** Writes each chunk once the last has gone. On a closed pipe it rejects with what `isClosedPipe` knows. */
export async function writeStdout(chunks: Chunks): Promise<void> {
  for await (const chunk of chunks) {
    await new Promise<void>((resolve, reject) => {
      const fail = (error: unknown): void => reject(fileError(error, 'write', 'standard output'));
      // A failure comes as an event too, after the callback, and unheard it would end the process.
      process.stdout.once('error', fail);
      process.stdout.write(chunk, (error) => {
        if (error) return fail(error);
        process.stdout.off('error', fail);
        resolve();
      });
    });
  }
}
