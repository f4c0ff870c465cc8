import type { FeatureOptions } from '../encoders/cached-features.js';
import { scale, softmax } from '../nn/operations.js';
import { Pass, type Tokens } from '../nn/pass.js';
import type { Parameter, Tensor } from '../nn/tensor.js';
import { Weights, type WeightsOptions } from '../nn/weights.js';
import type { Precision } from '../runtime/addon.js';
import type { Device } from '../runtime/device.js';
import { batchesByLength, ragged } from '../runtime/ragged.js';
import { runAsync, type Steps, waitForAll } from '../runtime/steps.js';
import type { Stream } from '../runtime/stream.js';
import { pieces } from '../text/vocabulary.js';
import type { DropoutRates } from './ac-bilstm.js';
import type { Tagger, Words } from './aspects/tagger.js';
import type { ModelData } from './model-data.js';

export interface Prediction {
  /** Null for a text with nothing to judge: no word or emoji that the model knows. */
  label: string | null;
  /** The label's probability, or 0 with no label. */
  confidence: number;
  /** By label. They are all equal when there is no label. */
  probabilities: Record<string, number>;
}

export interface Encoding<Input> {
  inputs: Input[];
  /** For each text, zero if it has nothing to judge. */
  meaningful: ArrayLike<number>;
}

export interface Noise extends DropoutRates {
  /** The share of tokens read as unknown words. */
  words: number;
}

export const NO_NOISE: Noise = { words: 0, vectors: 0, features: 0, pooled: 0 };

/** A batch of sequences, in which some tokens are read as unknown words. */
export function tokensWithNoise(pass: Pass, sequences: readonly Int32Array[], { words }: Noise): Tokens {
  const { ids, offsets } = ragged(sequences);
  return pass.tokens({
    ids: words > 0 ? ids.map((id) => (pass.random.unit() < words ? 0 : id)) : ids,
    offsets,
  });
}

/** A network on a device, with its labels. An `Input` is what it makes of one text before any learnt layer. */
export abstract class Classifier<Input = unknown, Data extends ModelData = ModelData> {
  readonly labels: readonly string[];
  readonly weights: Weights;
  /** All but the tensors and the calibration, which training changes. */
  readonly description: Data;
  /** How much smaller the scheduler's chunks must be than AC-BiLSTM's, to keep the event loop free. */
  readonly effort: number = 1;
  /** Calibration only softens a network: a few validation rows that all happen to be right are no ground for more confidence. */
  readonly leastTemperature: number = 1;
  temperature: number;
  balance: readonly number[];
  /** Of its file, if it was loaded from one. */
  checksum: string | undefined;
  /** Finds the mentions for a classifier of aspects, which owns it. */
  tagger: Tagger | undefined;
  // Made by `fromEntries` and copied by spreading, so that `__proto__` is a label like any other.
  readonly #evenOdds: Record<string, number>;

  /** Parameters that `data` lacks start at random. */
  protected constructor(device: Device, data: Data, options: Omit<WeightsOptions, 'values'>) {
    this.description = { ...data, tensors: new Map() };
    this.labels = Object.freeze([...data.labels]);
    this.#evenOdds = Object.fromEntries(data.labels.map((label) => [label, 1 / data.labels.length]));
    this.temperature = data.temperature;
    this.balance = data.balance ?? Object.values(this.#evenOdds);
    this.weights = new Weights(device, { ...options, values: data.tensors });
  }

  get wordVectors(): Parameter | undefined {
    return undefined;
  }

  /** What a tagger can share with it. */
  get words(): Words | undefined {
    return undefined;
  }

  /** All that its file holds, learnt or not. */
  get allWeights(): Weights[] {
    return this.tagger ? [this.weights, this.tagger.weights] : [this.weights];
  }

  /** Throws for texts that it cannot take, before they share a batch with anyone else's. */
  check(_texts: readonly string[]): void {}

  abstract encode(stream: Stream, texts: readonly string[]): Steps<Encoding<Input>>;
  /** Its share of a batch, in tokens. An empty text's is 0. */
  abstract sizeOf(input: Input): number;
  /** One row for each input. */
  abstract logits(pass: Pass, inputs: readonly Input[], noise?: Noise): Tensor;

  /** For training: any amount of text. */
  async encodeAll(stream: Stream, texts: readonly string[], { signal }: FeatureOptions): Promise<Input[]> {
    const parts: Promise<Encoding<Input>>[] = [];
    for await (const piece of pieces([texts], signal, this.effort)) {
      // JavaScript prepares each piece while the device works on the one before.
      parts.push(runAsync(this.encode(stream, piece)));
      parts.at(-1)?.catch(() => {});
      await parts.at(-2);
    }
    return (await Promise.all(parts)).flatMap(({ inputs }) => inputs);
  }

  /** The texts that have something to judge. */
  async readable(stream: Stream, texts: readonly string[], signal?: AbortSignal): Promise<string[]> {
    const kept: string[] = [];
    for await (const piece of pieces([texts], signal, this.effort)) {
      const { meaningful } = await runAsync(this.encode(stream, piece));
      kept.push(...piece.filter((_, i) => meaningful[i] > 0));
    }
    return kept;
  }

  /** Adds to each class's logit from now on. */
  shiftLogits(stream: Stream, offsets: Float32Array): void {
    const bias = this.weights.byName.get('output.bias') as Parameter;
    Pass.run(stream, {}, (pass) =>
      pass.run('combine', { a: bias, b: pass.tensor(bias.shape, offsets), alpha: 1, beta: 1, y: bias }),
    );
  }

  /** Calls `take(item, values, start)` for each item, where its row of `head(logits)` is at `values[start]`. */
  *forEachOutput<T extends { input: Input }>(
    stream: Stream,
    precision: Precision,
    items: readonly T[],
    head: (pass: Pass, logits: Tensor) => Tensor,
    take: (item: T, values: Float32Array, start: number) => void,
  ): Steps<void> {
    const batches = batchesByLength(items, stream.device.batchShape, ({ input }) => this.sizeOf(input));
    const outputs = yield* waitForAll(
      batches.map((batch) =>
        Pass.run(stream, { precision }, (pass) =>
          pass.read(
            head(
              pass,
              this.logits(
                pass,
                batch.map(({ input }) => input),
              ),
            ),
          ),
        ),
      ),
    );
    for (const [b, batch] of batches.entries()) {
      for (let row = 0; row < batch.length; row++) take(batch[row], outputs[b][0], row * this.labels.length);
    }
  }

  noPrediction(): Prediction {
    return { label: null, confidence: 0, probabilities: { ...this.#evenOdds } };
  }

  *predict(stream: Stream, precision: Precision, texts: readonly string[]): Steps<Prediction[]> {
    return yield* this.judge(stream, precision, yield* this.encode(stream, texts));
  }

  *judge(stream: Stream, precision: Precision, encoded: Encoding<Input>): Steps<Prediction[]> {
    const items = encoded.inputs.map((input) => ({ input, prediction: this.noPrediction() }));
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

  async data(): Promise<Data> {
    const { stream } = this.weights.device;
    const { temperature, balance, tagger } = this;
    const tensors = new Map([
      ...(await this.weights.read(stream)),
      ...((await tagger?.weights.read(stream)) ?? []),
    ]);
    return {
      ...this.description,
      temperature,
      balance,
      ...(tagger && { tagger: tagger.description }),
      tensors,
    };
  }

  close(): void {
    this.weights.close();
    this.tagger?.close();
  }
}
