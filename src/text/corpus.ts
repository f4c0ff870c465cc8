import { sequencesOf } from '../runtime/ragged.js';
import type { Stream } from '../runtime/stream.js';
import { pieces, type TextSource, UNKNOWN_WORD, Vocabulary } from './vocabulary.js';

export interface Corpus {
  /** `UNKNOWN_WORD`, then the words that were kept, commonest first. */
  words: string[];
  /** 0 for `UNKNOWN_WORD`. */
  counts: number[];
  sequences: Int32Array[];
}

/** Reads texts once, so a pipe will do, and holds them at four bytes a token. */
export async function readCorpus(
  stream: Stream,
  source: TextSource,
  { minCount, maxWords, signal }: { minCount: number; maxWords: number; signal?: AbortSignal },
): Promise<Corpus> {
  type Entry = { word: string; count: number; id: number };
  const entries = new Map<string, Entry>();
  const parts = [];
  // Ids are by rank, which is known only at the end. Until then, each piece numbers its own words.
  for await (const texts of pieces(source, signal)) {
    const { words, counts } = await stream.device.native.countWords(stream.handle, texts);
    const own = words.map((word, i) => {
      const entry = entries.get(word) ?? { word, count: 0, id: 0 };
      entries.set(word, entry);
      entry.count += counts[i];
      return entry;
    });
    const vocabulary = new Vocabulary(stream.device, words.join('\n'));
    parts.push({ own, encoded: await vocabulary.encode(stream, texts) });
    vocabulary.close();
  }
  const kept = [...entries.values()]
    .filter(({ count }) => count >= minCount)
    .sort((a, b) => b.count - a.count)
    .slice(0, maxWords);
  for (const [rank, entry] of kept.entries()) entry.id = rank + 1;
  return {
    words: [UNKNOWN_WORD, ...kept.map(({ word }) => word)],
    counts: [0, ...kept.map(({ count }) => count)],
    sequences: parts.flatMap(({ own, encoded: { ids, offsets } }) => {
      for (let t = 0; t < ids.length; t++) ids[t] = own[ids[t]].id;
      return sequencesOf({ ids, offsets });
    }),
  };
}
