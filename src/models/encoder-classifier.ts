import { cachedFeatures, type FeatureOptions } from '../encoders/cached-features.js';
import type { Encoder } from '../encoders/encoder.js';
import type { Reading } from '../encoders/features.js';
import { Linear } from '../nn/layers.js';
import type { Pass } from '../nn/pass.js';
import type { Parameter, Tensor } from '../nn/tensor.js';
import { layerNorm } from '../nn/transformer-operations.js';
import type { WeightsOptions } from '../nn/weights.js';
import type { Steps } from '../runtime/steps.js';
import type { Stream } from '../runtime/stream.js';
import { isForeign } from '../text/scripts.js';
import { Classifier, type Encoding } from './classifier.js';
import type { EncoderData } from './model-data.js';

export const STANDARD = { weight: 'standard.weight', bias: 'standard.bias', epsilon: 1e-12 };

const NOTHING = new Float32Array(0);

/** A linear classifier over a frozen encoder. An input is a text's vector. */
export class EncoderClassifier extends Classifier<Float32Array, EncoderData> {
  override readonly effort = 32;
  readonly #encoder: Encoder;
  readonly #feature: Reading;
  /** A layer norm whose fixed weights give each dimension mean 0 and variance 1 over the training texts. */
  readonly #standard: { weight: Parameter; bias: Parameter };
  readonly #output: Linear;
  #closed = false;

  constructor(encoder: Encoder, data: EncoderData, options: Omit<WeightsOptions, 'values'>) {
    super(encoder.network.weights.device, data, options);
    const width = encoder.widthOf(data.encoder.feature);
    const [weight, bias] = [STANDARD.weight, STANDARD.bias].map((name) =>
      this.weights.create(name, [1, width], 0),
    );
    weight.frozen = bias.frozen = true;
    this.#standard = { weight, bias };
    this.#output = new Linear(this.weights, 'output', width, data.labels.length, 0);
    this.#feature = data.encoder.feature;
    this.#encoder = encoder.share();
  }

  *encode(stream: Stream, texts: readonly string[]): Steps<Encoding<Float32Array>> {
    const readable = texts.map((text) => (isForeign(text, this.description.encoder.scripts) ? '' : text));
    const features = yield* this.#encoder.features(stream, this.#feature, readable);
    return {
      inputs: features.map((each) => each ?? NOTHING),
      meaningful: features.map((each) => (each ? 1 : 0)),
    };
  }

  override async encodeAll(
    _: Stream,
    texts: readonly string[],
    options: FeatureOptions,
  ): Promise<Float32Array[]> {
    return (await cachedFeatures(this.#encoder, this.#feature, texts, options)).map(
      (each) => each ?? NOTHING,
    );
  }

  override async readable(_: Stream, texts: readonly string[]): Promise<string[]> {
    return texts.filter((text) => !isForeign(text, this.description.encoder.scripts));
  }

  sizeOf(feature: Float32Array): number {
    return feature.length > 0 ? 1 : 0;
  }

  logits(pass: Pass, inputs: readonly Float32Array[]): Tensor {
    const x = layerNorm(pass, pass.rows(inputs), this.#standard, STANDARD.epsilon);
    return this.#output.forward(pass, x, 'fp32');
  }

  override close(): void {
    super.close();
    if (!this.#closed) this.#encoder.close();
    this.#closed = true;
  }
}
