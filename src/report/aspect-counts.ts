import type { AspectPrediction } from '../models/aspects/predict.js';
import { aspectKey } from '../text/mentions.js';

export interface AspectCount {
  aspect: string;
  /** Mentions that got a label. */
  total: number;
  counts: Record<string, number>;
}

/** Counts mentions by aspect and label. Spellings that differ in case, or by an English plural, count as one. */
export class AspectCounts {
  readonly #byKey = new Map<string, { aspect: string; counts: number[] }>();

  constructor(private readonly labels: readonly string[]) {}

  /** An aspect that was asked about is listed even if no text has it. */
  add(mentions: readonly AspectPrediction[]): void {
    for (const { aspect, label } of mentions) {
      const key = aspectKey(aspect);
      // A copy, since a slice would keep the whole of its text alive.
      const entry = this.#byKey.get(key) ?? {
        aspect: [...aspect.toLowerCase().replace(/\s+/g, ' ')].join(''),
        counts: this.labels.map(() => 0),
      };
      this.#byKey.set(key, entry);
      if (label !== null) entry.counts[this.labels.indexOf(label)]++;
    }
  }

  commonestFirst(): AspectCount[] {
    const merged = new Map<string, number[]>();
    for (const [key, { counts }] of this.#byKey) {
      const singulars = [
        key.replace(/(?<=\p{L}{2}[^s])s$/u, ''),
        key.replace(/ies$/, 'y'),
        key.replace(/(?<=[sx]|[cs]h)es$/, ''),
      ];
      const main = singulars.find((each) => each !== key && this.#byKey.has(each)) ?? key;
      merged.set(
        main,
        counts.map((count, c) => count + (merged.get(main)?.[c] ?? 0)),
      );
    }
    return [...merged]
      .map(([key, counts]) => ({
        aspect: this.#byKey.get(key)?.aspect as string,
        total: counts.reduce((a, b) => a + b),
        counts: Object.fromEntries(this.labels.map((label, c) => [label, counts[c]])),
      }))
      .sort((a, b) => b.total - a.total);
  }
}
