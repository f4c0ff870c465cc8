import { scale, softmax } from '../nn/operations.js';
import { Pass } from '../nn/pass.js';
import type { Tensor } from '../nn/tensor.js';
import { Weights, type WeightsOptions } from '../nn/weights.js';
import type { Precision } from '../runtime/addon.js';
import type { Device } from '../runtime/device.js';
import { batchesByLength, ragged, sequencesOf } from '../runtime/ragged.js';
import { type Steps, wait, waitForAll } from '../runtime/steps.js';
import type { Stream } from '../runtime/stream.js';
import { Vocabulary } from '../text/vocabulary.js';
import { AcBiLstm } from './ac-bilstm.js';
import type { ModelData } from './model-data.js';

export interface Prediction {
  /** Null for a text with nothing to judge: no word or emoji that the model knows. */
  label: string | null;
  /** The label's probability, or 0 with no label. */
  confidence: number;
  /** By label. They are all equal when there is no label. */
  probabilities: Record<string, number>;
}

function countLines(text: string): number {
  let count = 1;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** A network on a device, with its vocabulary and labels. */
export class Classifier {
  readonly labels: readonly string[];
  readonly vocabulary: Vocabulary;
  readonly weights: Weights;
  readonly network: AcBiLstm;
  temperature: number;
  readonly #description: Pick<ModelData, 'architecture' | 'sizes'>;
  // Made by `fromEntries` and copied by spreading, so that `__proto__` is a label like any other.
  readonly #evenOdds: Record<string, number>;

  /** Parameters that `data` lacks start at random. */
  constructor(device: Device, data: ModelData, options: Omit<WeightsOptions, 'values'>) {
    this.#description = { architecture: data.architecture, sizes: data.sizes };
    this.labels = Object.freeze([...data.labels]);
    this.#evenOdds = Object.fromEntries(data.labels.map((label) => [label, 1 / data.labels.length]));
    this.temperature = data.temperature;
    this.vocabulary = new Vocabulary(device, data.vocabulary);
    this.weights = new Weights(device, { ...options, values: data.tensors });
    this.network = new AcBiLstm(this.weights, data.sizes, countLines(data.vocabulary), data.labels.length);
  }

  /** Calls `take(item, values, start)` for each item, where its row of `head(logits)` is at `values[start]`. */
  *forEachOutput<T extends { ids: Int32Array }>(
    stream: Stream,
    precision: Precision,
    items: readonly T[],
    head: (pass: Pass, logits: Tensor) => Tensor,
    take: (item: T, values: Float32Array, start: number) => void,
  ): Steps<void> {
    const batches = batchesByLength(items, stream.device.batchShape);
    const outputs = yield* waitForAll(
      batches.map((batch) =>
        Pass.run(stream, { precision }, (pass) => {
          const tokens = pass.tokens(ragged(batch.map(({ ids }) => ids)));
          return pass.read(head(pass, this.network.forward(pass, tokens)));
        }),
      ),
    );
    for (const [b, batch] of batches.entries()) {
      for (let row = 0; row < batch.length; row++) take(batch[row], outputs[b][0], row * this.labels.length);
    }
  }

  *predict(stream: Stream, precision: Precision, texts: readonly string[]): Steps<Prediction[]> {
    const encoded = yield* wait(this.vocabulary.encode(stream, texts));
    const items = sequencesOf(encoded).map((ids) => ({
      ids,
      prediction: { label: null, confidence: 0, probabilities: { ...this.#evenOdds } } as Prediction,
    }));
    yield* this.forEachOutput(
      stream,
      precision,
      items.filter((_, i) => encoded.meaningful[i] > 0),
      (pass, logits) => softmax(pass, scale(pass, logits, 1 / this.temperature)),
      ({ prediction }, values, start) => {
        for (let c = 0; c < this.labels.length; c++) {
          prediction.probabilities[this.labels[c]] = values[start + c];
          if (values[start + c] > prediction.confidence) {
            prediction.label = this.labels[c];
            prediction.confidence = values[start + c];
          }
        }
      },
    );
    return items.map(({ prediction }) => prediction);
  }

  async data(): Promise<ModelData> {
    const { labels, temperature, vocabulary, weights } = this;
    const tensors = await weights.read(weights.device.stream);
    return { ...this.#description, labels, temperature, vocabulary: vocabulary.lines, tensors };
  }

  close(): void {
    this.weights.close();
    this.vocabulary.close();
  }
}
