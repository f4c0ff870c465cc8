import { AttentionPooling, BiLstm, Embedding, Linear, WordConvolution } from '../../nn/layers.js';
import {
  add,
  columns,
  concatenate,
  dropout,
  embedding,
  interactiveAttention,
  linear,
  meanPool,
  tanh,
} from '../../nn/operations.js';
import type { Pass, Tokens } from '../../nn/pass.js';
import { sparseProduct, sparseTensor } from '../../nn/sparse.js';
import type { Indices, Parameter, Tensor } from '../../nn/tensor.js';
import type { Weights } from '../../nn/weights.js';
import { type Noise, tokensWithNoise } from '../classifier.js';
import type { BiIanData, Form } from '../model-data.js';

/** A sentence's word ids. Those from `from` up to `to` are the aspect's. */
export interface Mention {
  ids: Int32Array;
  from: number;
  to: number;
}

interface States {
  values: Tensor;
  offsets: Indices;
}

/** Words further from the aspect than this share a vector for their distance. */
const FARTHEST = 16;
/** A word's weight falls by a factor of e over this many words. */
const FADING = 10;
const NEARNESS = Float32Array.from({ length: 64 * FADING }, (_, words) => Math.exp(-words / FADING));

/** One side's attention over its own states, led by the mean of the other side's. */
class Interaction {
  readonly #weight: Parameter;
  readonly #bias: Parameter;

  constructor(weights: Weights, name: string, width: number) {
    this.#weight = weights.create(`${name}.weight`, [width, width], 0.1);
    this.#bias = weights.create(`${name}.bias`, [1, 1], 0);
  }

  forward(pass: Pass, own: States, other: States): Tensor {
    const queries = linear(pass, meanPool(pass, other.values, other.offsets), this.#weight);
    return interactiveAttention(pass, own.values, queries, this.#bias, own.offsets);
  }
}

/** For each word, the row of its distance from the aspect and its weight; and the aspects' own rows. */
function placesOf(pass: Pass, mentions: readonly Mention[], words: number) {
  const [distances, diagonal] = [new Int32Array(words), new Int32Array(words + 1)];
  const weights = new Float32Array(words);
  const own: number[] = [];
  let row = 0;
  for (const { ids, from, to } of mentions) {
    for (let i = 0; i < ids.length; i++, row++) {
      const distance = i < from ? i - from : Math.max(i - to + 1, 0);
      distances[row] = FARTHEST + Math.min(Math.max(distance, -FARTHEST), FARTHEST);
      diagonal[row + 1] = row + 1;
      if (distance === 0) own.push(row);
      else weights[row] = NEARNESS[Math.abs(distance)] ?? 0;
    }
  }
  return {
    distances: pass.indices(distances),
    nearness: sparseTensor(pass, { ids: diagonal.subarray(0, -1), offsets: diagonal, values: weights }),
    own: pass.indices(Int32Array.from(own)),
  };
}

/** Chen, Yang and Du's network: a BiLSTM for the sentence and one for the aspect, each attended to by the other. */
export class BiIan {
  readonly embedding: Embedding;
  readonly #form: Form;
  readonly #convolution: WordConvolution | undefined;
  readonly #lstm: BiLstm;
  readonly #aspect: { lstm: BiLstm; attention: Interaction; sentenceAttention: Interaction } | undefined;
  readonly #positional: { distances: Embedding; pooling: AttentionPooling } | undefined;
  readonly #output: Linear;

  constructor(
    weights: Weights,
    { form, sizes, labels }: Pick<BiIanData, 'form' | 'sizes' | 'labels'>,
    words: number,
  ) {
    const { filters, hidden } = sizes;
    const [inputs, width] = [filters || sizes.embedding, form === 'ian' ? hidden : 2 * hidden];
    this.#form = form;
    this.embedding = new Embedding(weights, 'embedding', words, sizes.embedding);
    if (filters > 0)
      this.#convolution = new WordConvolution(weights, 'convolution', this.embedding, filters, 3);
    this.#lstm = new BiLstm(weights, 'lstm', inputs, hidden);
    if (form !== 'bilstm') {
      this.#aspect = {
        lstm: new BiLstm(weights, 'aspect.lstm', sizes.embedding, hidden),
        attention: new Interaction(weights, 'aspect.interaction', width),
        sentenceAttention: new Interaction(weights, 'sentence.interaction', width),
      };
    }
    if (form === 'positional') {
      this.#positional = {
        distances: new Embedding(weights, 'distances', 2 * FARTHEST + 1, inputs, 0.5),
        pooling: new AttentionPooling(weights, 'attention', width, hidden),
      };
    }
    const parts = { positional: 4, plain: 2, ian: 2, bilstm: 1 }[form];
    this.#output = new Linear(weights, 'output', parts * width, labels.length);
  }

  /** Logits, one row for each mention. */
  forward(pass: Pass, mentions: readonly Mention[], noise: Noise): Tensor {
    const vectorsOf = ({ ids }: Tokens): Tensor =>
      dropout(pass, this.embedding.forward(pass, ids), noise.vectors);
    const run = (lstm: BiLstm, x: Tensor, { offsets }: Tokens): States => {
      const both = lstm.forward(pass, x, offsets);
      return { values: this.#form === 'ian' ? columns(pass, both, 0, both.columns / 2) : both, offsets };
    };
    const classify = (...parts: Tensor[]): Tensor =>
      this.#output.forward(pass, dropout(pass, concatenate(pass, ...parts), noise.pooled), 'fp32');

    const words = tokensWithNoise(
      pass,
      mentions.map(({ ids }) => ids),
      noise,
    );
    const x = this.#convolution
      ? dropout(pass, this.#convolution.forward(pass, words, noise.vectors), noise.features)
      : vectorsOf(words);
    if (!this.#aspect) return classify(meanPool(pass, run(this.#lstm, x, words).values, words.offsets));

    const { lstm, attention, sentenceAttention } = this.#aspect;
    const names = tokensWithNoise(
      pass,
      mentions.map(({ ids, from, to }) => ids.subarray(from, to)),
      noise,
    );
    const aspect = run(lstm, vectorsOf(names), names);
    const interact = (sentence: States): Tensor[] => [
      sentenceAttention.forward(pass, sentence, aspect),
      attention.forward(pass, aspect, sentence),
    ];
    if (!this.#positional) return tanh(pass, classify(...interact(run(this.#lstm, x, words))));

    const { distances, nearness, own } = placesOf(pass, mentions, x.rows);
    const placed = add(pass, x, this.#positional.distances.forward(pass, distances));
    const { values: states, offsets } = run(this.#lstm, placed, words);
    return classify(
      ...interact({ values: sparseProduct(pass, nearness, states), offsets }),
      this.#positional.pooling.forward(pass, states, offsets),
      meanPool(pass, embedding(pass, states, own), names.offsets),
    );
  }
}
