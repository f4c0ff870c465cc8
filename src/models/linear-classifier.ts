import { invalidArgument } from '../arguments.js';
import { add, repeatRow } from '../nn/operations.js';
import type { Pass } from '../nn/pass.js';
import { type SparseRow, sparseProduct, sparseTensor, stackRows } from '../nn/sparse.js';
import type { Parameter, Tensor } from '../nn/tensor.js';
import type { WeightsOptions } from '../nn/weights.js';
import type { Device } from '../runtime/device.js';
import { sequencesOf } from '../runtime/ragged.js';
import { type Steps, wait } from '../runtime/steps.js';
import type { Stream } from '../runtime/stream.js';
import { tfIdf } from '../text/tf-idf.js';
import { Vocabulary } from '../text/vocabulary.js';
import { Classifier, type Encoding } from './classifier.js';
import type { LinearData } from './model-data.js';

export const RARITY = 'terms.rarity';

/** A linear SVM over the TF-IDF of a text's n-grams, which is its input. */
export class LinearClassifier extends Classifier<SparseRow, LinearData> {
  /** Margins are not log-odds, and need sharpening. */
  override readonly leastTemperature = 0.15;
  readonly vocabulary: Vocabulary;
  readonly rarity: Float32Array;
  /** `[terms, classes]` */
  readonly #weight: Parameter;
  readonly #bias: Parameter;

  constructor(device: Device, data: LinearData, options: Omit<WeightsOptions, 'values'>) {
    super(device, data, options);
    this.vocabulary = new Vocabulary(device, data.vocabulary, data.sizes.order);
    const { size } = this.vocabulary;
    const rarity = data.tensors.get(RARITY)?.values;
    if (!(rarity instanceof Float32Array)) throw invalidArgument(RARITY, 'a float32 tensor', rarity);
    this.rarity = rarity;
    this.weights.create(RARITY, [size, 1], 0).frozen = true;
    this.#weight = this.weights.create('output.weight', [size, data.labels.length], 0);
    this.#bias = this.weights.create('output.bias', [1, data.labels.length], 0);
  }

  *encode(stream: Stream, texts: readonly string[]): Steps<Encoding<SparseRow>> {
    const encoded = yield* wait(this.vocabulary.encode(stream, texts));
    return {
      inputs: sequencesOf(encoded).map((terms) => tfIdf(terms, this.rarity)),
      meaningful: encoded.meaningful,
    };
  }

  /** A term costs far less than a token of a network does. */
  sizeOf({ ids }: SparseRow): number {
    return Math.ceil(ids.length / 64);
  }

  logits(pass: Pass, inputs: readonly SparseRow[]): Tensor {
    const product = sparseProduct(pass, sparseTensor(pass, stackRows(inputs)), this.#weight);
    return add(pass, product, repeatRow(pass, this.#bias, inputs.length));
  }

  override close(): void {
    super.close();
    this.vocabulary.close();
  }
}
