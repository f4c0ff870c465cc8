// Su and Zhou's gradient data selection: a score φ for each source row, learnt by REINFORCE from how like the
// pool's gradient the row's own is.
import type { Random } from '../nn/random.js';
import type { Comparison } from './gradient-similarity.js';

const ADAM = { beta1: 0.9, beta2: 0.999, epsilon: 1e-12 };

/** The cosine. The paper adds a term for like size, which rewards harmful rows too; see docs/methods.md. */
export function similarities({ dots, squares, poolSquare }: Comparison): Float32Array {
  return dots.map((dot, i) =>
    dot === 0 ? 0 : dot / Math.sqrt(Math.max(squares[i] * poolSquare, dot * dot)),
  );
}

export class Selection {
  readonly #scores: Float64Array;
  readonly #mean: Float64Array;
  readonly #variance: Float64Array;
  /** Those three end to end, and then the number of updates. */
  readonly state: Float64Array;

  constructor(rows: number) {
    this.state = new Float64Array(3 * rows + 1);
    [this.#scores, this.#mean, this.#variance] = [0, 1, 2].map((part) =>
      this.state.subarray(part * rows, (part + 1) * rows),
    );
  }

  /** `softmax(φ)`, scaled to a mean of 1: how often each row is drawn in an epoch. */
  get weights(): Float64Array {
    const largest = this.#scores.reduce((a, b) => Math.max(a, b));
    const shares = this.#scores.map((score) => Math.exp(score - largest));
    const mean = shares.reduce((a, b) => a + b) / shares.length;
    return shares.map((share) => share / mean);
  }

  /** One step of Adam down `−Σ sim log p`. */
  update(similarity: Float32Array, rate: number): void {
    const { beta1, beta2, epsilon } = ADAM;
    const mean = similarity.reduce((a, b) => a + b) / similarity.length;
    const step = ++this.state[this.state.length - 1];
    for (const [i, weight] of this.weights.entries()) {
      const gradient = weight * mean - similarity[i];
      this.#mean[i] = beta1 * this.#mean[i] + (1 - beta1) * gradient;
      this.#variance[i] = beta2 * this.#variance[i] + (1 - beta2) * gradient ** 2;
      const spread = Math.sqrt(this.#variance[i] / (1 - beta2 ** step)) + epsilon;
      this.#scores[i] -= (rate * this.#mean[i]) / (1 - beta1 ** step) / spread;
    }
  }

  /** As many rows as there are, by systematic sampling: each comes its weight's number of times, to within one. */
  draw<Row>(rows: readonly Row[], random: Random): Row[] {
    const drawn: Row[] = [];
    let reached = random.unit();
    for (const [i, weight] of this.weights.entries()) {
      for (reached += weight; drawn.length + 1 <= reached; ) drawn.push(rows[i]);
    }
    return drawn;
  }
}
