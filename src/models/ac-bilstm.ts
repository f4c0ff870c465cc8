import { integer } from '../arguments.js';
import { AttentionPooling, BiLstm, Embedding, Linear, WordConvolution } from '../nn/layers.js';
import { dropout } from '../nn/operations.js';
import type { Pass, Tokens } from '../nn/pass.js';
import type { Tensor } from '../nn/tensor.js';
import type { Weights } from '../nn/weights.js';

export const WIDEST_LAYER = 2048;
export const layerSize = integer(1, WIDEST_LAYER);

export interface AcBiLstmSizes {
  embedding: number;
  filters: number;
  /** The convolution's width in tokens; odd. */
  window: number;
  hidden: number;
  attention: number;
}

export interface DropoutRates {
  vectors: number;
  features: number;
  pooled: number;
}

const NO_DROPOUT: DropoutRates = { vectors: 0, features: 0, pooled: 0 };

/** Gong, Lei, Wang and Wang's network: word vectors, convolution, BiLSTM, attention, softmax. */
export class AcBiLstm {
  readonly embedding: Embedding;
  readonly convolution: WordConvolution;
  readonly lstm: BiLstm;
  readonly attention: AttentionPooling;
  readonly output: Linear;

  constructor(weights: Weights, sizes: AcBiLstmSizes, words: number, classes: number) {
    this.embedding = new Embedding(weights, 'embedding', words, sizes.embedding);
    this.convolution = new WordConvolution(
      weights,
      'convolution',
      this.embedding,
      sizes.filters,
      sizes.window,
    );
    this.lstm = new BiLstm(weights, 'lstm', sizes.filters, sizes.hidden);
    this.attention = new AttentionPooling(weights, 'attention', 2 * sizes.hidden, sizes.attention);
    this.output = new Linear(weights, 'output', 2 * sizes.hidden, classes);
  }

  /** Logits, one row for each text. */
  forward(pass: Pass, tokens: Tokens, rates: DropoutRates = NO_DROPOUT): Tensor {
    const features = this.convolution.forward(pass, tokens, rates.vectors);
    const states = this.lstm.forward(pass, dropout(pass, features, rates.features), tokens.offsets);
    const pooled = this.attention.forward(pass, states, tokens.offsets);
    // One row a text costs nothing, so the last layer keeps full precision.
    return this.output.forward(pass, dropout(pass, pooled, rates.pooled), 'fp32');
  }
}
