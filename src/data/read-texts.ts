import type { ReadOptions } from './file-options.js';
import { openTable } from './open-table.js';

/** Streams the texts of a file that are not blank, in batches. */
export async function* readTexts(path: string, options: ReadOptions = {}): AsyncGenerator<string[]> {
  for await (const records of await openTable(path, { ...options, labels: false })) {
    const texts = records.map(({ text }) => text).filter((text) => text.trim() !== '');
    if (texts.length > 0) yield texts;
  }
}
