import { add, embedding, meanPool, repeatRow } from '../nn/operations.js';
import { Pass, type Tokens } from '../nn/pass.js';
import type { Matrix, Tensor } from '../nn/tensor.js';
import {
  type Activation,
  type Affine,
  type Dense,
  dense,
  layerNorm,
  selfAttention,
} from '../nn/transformer-operations.js';
import { Weights } from '../nn/weights.js';
import type { Precision } from '../runtime/addon.js';
import type { Device } from '../runtime/device.js';
import { ragged } from '../runtime/ragged.js';
import type { Checkpoint } from './checkpoint.js';
import type { Architecture } from './families.js';

type Layer = Record<'attend' | 'mix' | 'attentionNorm' | 'widen' | 'narrow' | 'feedNorm', Dense>;

function transposed({ shape: [rows, columns], values }: Matrix): Matrix {
  const result = new Float32Array(values.length);
  // A band of rows at a time, so that both sides stay in cache.
  for (let band = 0; band < rows; band += 16) {
    for (let c = 0; c < columns; c++) {
      for (let r = band; r < Math.min(band + 16, rows); r++) result[c * rows + r] = values[r * columns + c];
    }
  }
  return { shape: [columns, rows], values: result };
}

function stacked(parts: Matrix[]): Matrix {
  if (parts.length === 1) return parts[0];
  const values = new Float32Array(parts.reduce((sum, part) => sum + part.values.length, 0));
  let at = 0;
  for (const part of parts) {
    values.set(part.values, at);
    at += part.values.length;
  }
  const [rows, columns] = parts[0].shape;
  return { shape: rows === 1 ? [1, at] : [at / columns, columns], values };
}

/** BERT's network and GPT-2's, which differ only in where they normalise and what a token may see. */
export class Transformer {
  readonly architecture: Architecture;
  readonly weights: Weights;
  readonly #words: Tensor;
  readonly #positions: Tensor;
  readonly #segments: Tensor | undefined;
  readonly #norm: Affine;
  readonly #layers: Layer[];

  constructor(device: Device, { architecture, tensor }: Checkpoint, layers = architecture.layers) {
    const { names, causal } = architecture;
    this.architecture = architecture;
    this.weights = new Weights(device);
    const table = (name: string): Tensor => this.weights.add(name, tensor(`${name}.weight`));
    const affine = (parts: string[], layer = 0): Affine => {
      const load = (kind: string): Tensor => {
        const full = parts.map((part) => `${part.replace('#', `${layer}`)}.${kind}`);
        const matrix = stacked(full.map(tensor));
        return this.weights.add(full[0], causal && matrix.shape[0] > 1 ? transposed(matrix) : matrix);
      };
      return { weight: load('weight'), bias: load('bias') };
    };
    try {
      this.#words = table(names.words);
      this.#positions = table(names.positions);
      if (this.#words.columns !== architecture.width)
        throw new Error('its weights and its config.json differ in width');
      if (this.#positions.rows < architecture.firstPosition + architecture.positions)
        throw new Error('its weights have fewer positions than its config.json');
      this.#segments = names.segments === undefined ? undefined : table(names.segments);
      this.#norm = affine([names.norm]);
      this.#layers = Array.from({ length: layers }, (_, layer) => ({
        attend: affine(names.attend, layer),
        mix: affine([names.mix], layer),
        attentionNorm: affine([names.attentionNorm], layer),
        widen: affine([names.widen], layer),
        narrow: affine([names.narrow], layer),
        feedNorm: affine([names.feedNorm], layer),
      }));
    } catch (error) {
      this.weights.close();
      throw error;
    }
  }

  /** Must come first. Each product learns the mean of its input from these tokens, whose states are returned. */
  async calibrate(precision: Precision, ids: number[]): Promise<Float32Array> {
    const [states] = await Pass.run(this.weights.device.stream, { precision }, (pass) =>
      pass.read(this.forward(pass, pass.tokens(ragged([ids])))),
    );
    return states;
  }

  /**
   * The last layer's states: of every token, or only of those in `wanted`, which spares most of that layer.
   */
  forward(pass: Pass, tokens: Tokens, wanted?: Int32Array): Tensor {
    const { heads, causal, epsilon, activation } = this.architecture;
    const project = (x: Tensor, layer: Dense, kind?: Activation): Tensor => {
      layer.typical ??= this.#meanOf(pass, x, tokens);
      return dense(pass, x, layer, kind);
    };
    const before = (x: Tensor, norm: Affine): Tensor => (causal ? layerNorm(pass, x, norm, epsilon) : x);
    const after = (x: Tensor, change: Tensor, norm: Affine): Tensor =>
      causal ? add(pass, x, change) : layerNorm(pass, x, norm, epsilon, change);

    let x = after(embedding(pass, this.#words, tokens.ids), this.#places(pass, tokens), this.#norm);
    for (const layer of this.#layers) {
      let seen = selfAttention(
        pass,
        project(before(x, layer.attentionNorm), layer.attend),
        tokens.offsets,
        heads,
        causal,
      );
      if (wanted && layer === this.#layers.at(-1)) {
        const rows = pass.indices(wanted);
        [x, seen] = [embedding(pass, x, rows), embedding(pass, seen, rows)];
      }
      x = after(x, project(seen, layer.mix), layer.attentionNorm);
      const wide = project(before(x, layer.feedNorm), layer.widen, activation);
      x = after(x, project(wide, layer.narrow), layer.feedNorm);
    }
    return before(x, this.#norm);
  }

  #meanOf(pass: Pass, x: Tensor, { offsets }: Tokens): Tensor {
    const y = this.weights.add(`mean ${this.weights.byName.size}`, { shape: [1, x.columns] });
    pass.run('combine', { a: meanPool(pass, x, offsets), alpha: 1, beta: 0, y });
    return y;
  }

  /** Each token's position vector, plus that of the first segment. */
  #places(pass: Pass, { ids, offsets: { values: offsets } }: Tokens): Tensor {
    const positions = new Int32Array(ids.count);
    for (let s = 1; s < offsets.length; s++) {
      for (let t = offsets[s - 1]; t < offsets[s]; t++)
        positions[t] = this.architecture.firstPosition + t - offsets[s - 1];
    }
    const places = embedding(pass, this.#positions, pass.indices(positions));
    if (!this.#segments) return places;
    return add(pass, places, repeatRow(pass, this.#segments, ids.count));
  }
}
