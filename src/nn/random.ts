import { integer, parse } from '../arguments.js';

export const seedSchema = integer(0, 2 ** 32 - 1);

/** A seeded generator: a Weyl sequence through MurmurHash3's finaliser. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = parse(seedSchema, seed, 'seed');
  }

  /** `new Random(state)` carries on from here. */
  get state(): number {
    return this.#state;
  }

  /** 32 random bits, fit to seed a kernel or another generator. */
  seed(): number {
    this.#state = (this.#state + 0x9e3779b9) >>> 0;
    let x = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
    return (x ^ (x >>> 16)) >>> 0;
  }

  /** Uniform on [0, 1). */
  unit(): number {
    return this.seed() / 2 ** 32;
  }

  below(limit: number): number {
    return Math.floor(this.unit() * limit);
  }

  shuffled<T>(items: readonly T[]): T[] {
    const result = [...items];
    for (let i = result.length - 1; i > 0; i--) {
      const j = this.below(i + 1);
      [result[i], result[j]] = [result[j], result[i]];
    }
    return result;
  }
}
