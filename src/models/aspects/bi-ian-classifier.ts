import type { Pass } from '../../nn/pass.js';
import type { Parameter, Tensor } from '../../nn/tensor.js';
import type { WeightsOptions } from '../../nn/weights.js';
import type { Device } from '../../runtime/device.js';
import { type Steps, wait } from '../../runtime/steps.js';
import type { Stream } from '../../runtime/stream.js';
import { partsOfMarked } from '../../text/mentions.js';
import { isMostlyUnknown, Vocabulary } from '../../text/vocabulary.js';
import { Classifier, type Encoding, NO_NOISE } from '../classifier.js';
import type { BiIanData } from '../model-data.js';
import { BiIan, type Mention } from './bi-ian.js';
import type { Words } from './tagger.js';

/** Bi-IAN over a vocabulary of its own. Its texts are `marked` ones. */
export class BiIanClassifier extends Classifier<Mention, BiIanData> {
  override readonly leastTemperature: number;
  readonly vocabulary: Vocabulary;
  readonly network: BiIan;

  constructor(device: Device, data: BiIanData, options: Omit<WeightsOptions, 'values'>) {
    super(device, data, options);
    this.vocabulary = new Vocabulary(device, data.vocabulary);
    this.network = new BiIan(this.weights, data, this.vocabulary.size);
    // The paper's last tanh keeps logits within ±1, far short of the confidence that they deserve.
    this.leastTemperature = data.form === 'plain' || data.form === 'ian' ? 0.2 : 1;
  }

  override get wordVectors(): Parameter {
    return this.network.embedding.weight;
  }

  override get words(): Words {
    return { vocabulary: this.vocabulary, wordVectors: this.wordVectors };
  }

  *encode(stream: Stream, texts: readonly string[]): Steps<Encoding<Mention>> {
    const { ids, offsets, meaningful } = yield* wait(
      this.vocabulary.encode(stream, texts.flatMap(partsOfMarked)),
    );
    const inputs = texts.map((_, i) => ({
      ids: ids.subarray(offsets[3 * i], offsets[3 * i + 3]),
      from: offsets[3 * i + 1] - offsets[3 * i],
      to: offsets[3 * i + 2] - offsets[3 * i],
    }));
    return {
      inputs,
      meaningful: inputs.map((each, i) =>
        each.from === each.to || isMostlyUnknown(each.ids)
          ? 0
          : meaningful[3 * i] + meaningful[3 * i + 1] + meaningful[3 * i + 2],
      ),
    };
  }

  sizeOf({ ids }: Mention): number {
    return ids.length;
  }

  logits(pass: Pass, inputs: readonly Mention[], noise = NO_NOISE): Tensor {
    return this.network.forward(pass, inputs, noise);
  }

  override close(): void {
    super.close();
    this.vocabulary.close();
  }
}
