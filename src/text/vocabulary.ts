import { throwIfAborted } from '../errors.js';
import type { Encoded, Reply } from '../runtime/addon.js';
import { Arena, Resource } from '../runtime/arena.js';
import type { Device } from '../runtime/device.js';
import { sequencesOf } from '../runtime/ragged.js';
import type { Stream } from '../runtime/stream.js';

/** Word 0 of every vocabulary. No text tokenizes to it. */
export const UNKNOWN_WORD = '<unknown>';

/** Texts in arrays of any size, from memory or from files. */
export type TextSource = Iterable<readonly string[]> | AsyncIterable<readonly string[]>;

/** Regroups texts into pieces small enough to hand to the addon without holding up the event loop. */
export async function* pieces(
  source: TextSource,
  signal: AbortSignal | undefined,
  effort = 1,
): AsyncGenerator<string[]> {
  let piece: string[] = [];
  let units = 0;
  for await (const texts of source) {
    for (const text of texts) {
      piece.push(text);
      units += text.length + 64;
      if (units < 2 ** 20 / effort) continue;
      throwIfAborted(signal);
      yield piece;
      piece = [];
      units = 0;
    }
  }
  throwIfAborted(signal);
  yield piece;
}

/** Each word and its count, commonest first. */
export async function countWords(
  stream: Stream,
  source: TextSource,
  signal?: AbortSignal,
  order = 1,
): Promise<[string, number][]> {
  const totals = new Map<string, number>();
  for await (const texts of pieces(source, signal, order)) {
    const { words, counts } = await stream.device.native.countWords(stream.handle, texts, order);
    for (let i = 0; i < words.length; i++) totals.set(words[i], (totals.get(words[i]) ?? 0) + counts[i]);
  }
  return [...totals].sort((a, b) => b[1] - a[1]);
}

/** Turns texts into token ids. */
export class Vocabulary extends Resource {
  /** `lines` has a word on each line, `UNKNOWN_WORD` first. Scoring never needs them split. */
  constructor(
    device: Device,
    readonly lines: string,
    /** The most tokens in one of its entries. */
    readonly order = 1,
  ) {
    super(new Arena(device.native), (native) => native.vocabulary(lines));
  }

  get size(): number {
    let count = 1;
    for (let at = this.lines.indexOf('\n'); at >= 0; at = this.lines.indexOf('\n', at + 1)) count++;
    return count;
  }

  encode(stream: Stream, texts: readonly string[]): Reply<Encoded> {
    return stream.device.native.encode(stream.handle, this.handle, texts, this.order);
  }

  /** Each text's ids, for any amount of text. */
  async encodeAll(stream: Stream, source: TextSource, signal?: AbortSignal): Promise<Int32Array[]> {
    const sequences: Int32Array[] = [];
    for await (const texts of pieces(source, signal)) {
      sequences.push(...sequencesOf(await this.encode(stream, texts)));
    }
    return sequences;
  }

  close(): void {
    this.arena.close();
  }
}

/** As a sentence in another language is. One emoji or brand name in it is no ground for an answer about its aspects. */
export function isMostlyUnknown(ids: Int32Array): boolean {
  let unknown = 0;
  for (let t = 0; t < ids.length; t++) if (ids[t] === 0) unknown++;
  return unknown > 0.6 * ids.length;
}
