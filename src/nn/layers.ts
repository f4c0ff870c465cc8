import type { Precision } from '../runtime/addon.js';
import { distinct, ragged, sequencesOf } from '../runtime/ragged.js';
import { attention, biLstm, convolution, dropout, embedding, linear, repeatRow } from './operations.js';
import type { Pass, Tokens } from './pass.js';
import type { Indices, Parameter, Tensor } from './tensor.js';
import type { Weights } from './weights.js';

/** Glorot and Bengio's bound, which keeps variance level through a layer. */
function glorot(inputs: number, outputs: number): number {
  return Math.sqrt(6 / (inputs + outputs));
}

export class Linear {
  readonly weight: Parameter;
  readonly bias: Parameter;

  constructor(
    weights: Weights,
    name: string,
    inputs: number,
    outputs: number,
    bound = glorot(inputs, outputs),
  ) {
    this.weight = weights.create(`${name}.weight`, [outputs, inputs], bound);
    this.bias = weights.create(`${name}.bias`, [1, outputs], 0);
  }

  forward(pass: Pass, x: Tensor, precision?: Precision): Tensor {
    return linear(pass, x, this.weight, this.bias, precision);
  }
}

export class Embedding {
  readonly weight: Parameter;

  constructor(weights: Weights, name: string, words: number, width: number, bound = 0.1) {
    this.weight = weights.create(`${name}.weight`, [words, width], bound);
  }

  forward(pass: Pass, ids: Indices): Tensor {
    return embedding(pass, this.weight, ids);
  }
}

/** As `distinct`, but no two sequences share an entry. */
function distinctInEach(pass: Pass, { ids, offsets }: Tokens): ReturnType<typeof distinct> {
  const each = sequencesOf({ ids: ids.values, offsets: offsets.values }).map(distinct);
  const words = ragged(each.map(({ values }) => values));
  pass.offsets(words.offsets);
  return {
    values: words.ids,
    places: ragged(each.map(({ places }, s) => places.map((place) => place + words.offsets[s]))).ids,
  };
}

/** Convolution and ReLU over word vectors, with one output for each token. */
export class WordConvolution {
  /** `[width × filters, embedding]`: every filter's first position, then every filter's second, and so on. */
  readonly weight: Parameter;
  readonly bias: Parameter;
  readonly #table: Parameter;

  constructor(weights: Weights, name: string, words: Embedding, filters: number, width: number) {
    this.#table = words.weight;
    const inputs = this.#table.columns;
    this.weight = weights.create(
      `${name}.weight`,
      [width * filters, inputs],
      glorot(width * inputs, filters),
    );
    this.bias = weights.create(`${name}.bias`, [1, filters], 0);
  }

  /** `dropoutRate` applies to the word vectors, with one mask for each distinct word. */
  forward(pass: Pass, { ids, offsets }: Tokens, dropoutRate = 0): Tensor {
    const { weight, bias } = this;
    if (!pass.training) {
      const y = pass.tensor([ids.count, bias.columns]);
      pass.run('foldedConvolution', { table: this.#table, weight, bias, ids, offsets, y });
      return y;
    }
    const { values: words, places } =
      pass.samples === undefined ? distinct(ids.values) : distinctInEach(pass, { ids, offsets });
    const vectors = dropout(pass, embedding(pass, this.#table, pass.indices(words)), dropoutRate);
    return convolution(pass, linear(pass, vectors, weight), bias, { ids: pass.indices(places), offsets });
  }
}

export class BiLstm {
  readonly input: Parameter;
  readonly recurrent: Parameter;
  readonly bias: Parameter;

  constructor(weights: Weights, name: string, inputs: number, hidden: number) {
    const bound = 1 / Math.sqrt(hidden);
    this.input = weights.create(`${name}.input`, [8 * hidden, inputs], bound);
    this.recurrent = weights.create(`${name}.recurrent`, [8 * hidden, hidden], bound);
    this.bias = weights.create(`${name}.bias`, [1, 8 * hidden], 0);
  }

  forward(pass: Pass, x: Tensor, offsets: Indices): Tensor {
    return biLstm(pass, x, offsets, this);
  }
}

/** `u = tanh(W h + b)`, `a = softmax(u · context)`, `v = Σ a h`: one row for each sequence. */
export class AttentionPooling {
  readonly keys: Linear;
  readonly context: Parameter;

  constructor(weights: Weights, name: string, inputs: number, size: number) {
    this.keys = new Linear(weights, name, inputs, size);
    this.context = weights.create(`${name}.context`, [1, size], 1 / Math.sqrt(size));
  }

  forward(pass: Pass, h: Tensor, offsets: Indices): Tensor {
    const context = pass.samples === undefined ? this.context : repeatRow(pass, this.context, pass.samples);
    return attention(pass, h, this.keys.forward(pass, h), context, offsets);
  }
}
