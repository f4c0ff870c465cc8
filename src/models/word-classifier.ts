import type { Pass } from '../nn/pass.js';
import type { Parameter, Tensor } from '../nn/tensor.js';
import type { WeightsOptions } from '../nn/weights.js';
import type { Device } from '../runtime/device.js';
import { sequencesOf } from '../runtime/ragged.js';
import { type Steps, wait } from '../runtime/steps.js';
import type { Stream } from '../runtime/stream.js';
import { Vocabulary } from '../text/vocabulary.js';
import { AcBiLstm } from './ac-bilstm.js';
import { Classifier, type Encoding, NO_NOISE, tokensWithNoise } from './classifier.js';
import type { AcBiLstmData } from './model-data.js';

/** AC-BiLSTM over a vocabulary of its own. An input is a text's word ids. */
export class WordClassifier extends Classifier<Int32Array, AcBiLstmData> {
  readonly vocabulary: Vocabulary;
  readonly network: AcBiLstm;

  constructor(device: Device, data: AcBiLstmData, options: Omit<WeightsOptions, 'values'>) {
    super(device, data, options);
    this.vocabulary = new Vocabulary(device, data.vocabulary);
    this.network = new AcBiLstm(this.weights, data.sizes, this.vocabulary.size, data.labels.length);
  }

  override get wordVectors(): Parameter {
    return this.network.embedding.weight;
  }

  *encode(stream: Stream, texts: readonly string[]): Steps<Encoding<Int32Array>> {
    const encoded = yield* wait(this.vocabulary.encode(stream, texts));
    return { inputs: sequencesOf(encoded), meaningful: encoded.meaningful };
  }

  sizeOf(ids: Int32Array): number {
    return ids.length;
  }

  logits(pass: Pass, inputs: readonly Int32Array[], noise = NO_NOISE): Tensor {
    return this.network.forward(pass, tokensWithNoise(pass, inputs, noise), noise);
  }

  override close(): void {
    super.close();
    this.vocabulary.close();
  }
}
