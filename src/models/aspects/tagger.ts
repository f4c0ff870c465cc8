import { BiLstm, Embedding, Linear } from '../../nn/layers.js';
import { concatenate, dropout, embedding } from '../../nn/operations.js';
import { Pass } from '../../nn/pass.js';
import type { Matrix, Parameter, Tensor } from '../../nn/tensor.js';
import { Weights, type WeightsOptions } from '../../nn/weights.js';
import { readFeatures } from '../../parser/networks.js';
import { FEATURES, Spelling } from '../../parser/spelling.js';
import { addon, type Precision } from '../../runtime/addon.js';
import type { Device } from '../../runtime/device.js';
import { batchesByLength } from '../../runtime/ragged.js';
import { type Steps, wait, waitForAll } from '../../runtime/steps.js';
import type { Stream } from '../../runtime/stream.js';
import { LONGEST_ASPECT, type Span } from '../../text/mentions.js';
import { sentenceEnds } from '../../text/sentences.js';
import { isMostlyUnknown, Vocabulary } from '../../text/vocabulary.js';
import { type Classifier, NO_NOISE, type Noise, tokensWithNoise } from '../classifier.js';
import { EMBEDDING, type ModelData, type TaggerData } from '../model-data.js';

/** What a token is to an aspect. */
export const [OUTSIDE, BEGINS, INSIDE] = [0, 1, 2];
const SPELLING_WIDTH = 24;

export interface TaggerSentence {
  /** Its text's place among those given. */
  text: number;
  ids: Int32Array;
  spellings: Int32Array;
  /** Each token's start and end. */
  spans: Int32Array;
}

/** A vocabulary and its vectors, on a device. */
export interface Words {
  vocabulary: Vocabulary;
  wordVectors: Parameter;
}

/** Finds mentions of aspects: a BiLSTM over fixed word vectors and learnt spellings, a sentence at a time. */
export class Tagger {
  readonly weights: Weights;
  readonly words: Words;
  readonly #spelling = new Spelling([]);
  readonly #spellings: Embedding;
  readonly #layers: BiLstm[];
  readonly #output: Linear;

  /** Without `shared` words, `data` must have its own. */
  constructor(
    device: Device,
    readonly description: TaggerData,
    shared: Words | undefined,
    options: WeightsOptions,
  ) {
    const { hidden } = description;
    this.weights = new Weights(device, options);
    this.words = shared ?? this.#ownWords(options.values?.get(EMBEDDING));
    this.#spellings = new Embedding(this.weights, 'tagger.spellings', this.#spelling.rows, SPELLING_WIDTH);
    const inputs = [this.words.wordVectors.columns + SPELLING_WIDTH, 2 * hidden];
    this.#layers = inputs.map((width, i) => new BiLstm(this.weights, `tagger.lstm${i}`, width, hidden));
    this.#output = new Linear(this.weights, 'tagger.output', 2 * hidden, 3);
  }

  /** A copy of the one in `data`, for a classifier that has that model's words or none. */
  static from(data: ModelData, { words, weights }: Classifier): Tagger {
    const { hidden, vocabulary = 'vocabulary' in data ? data.vocabulary : '' } = data.tagger as TaggerData;
    const options = { values: data.tensors, complete: true };
    return new Tagger(weights.device, words ? { hidden } : { hidden, vocabulary }, words, options);
  }

  /** Leaves out texts with no word that it knows. */
  *encode(stream: Stream, texts: readonly string[]): Steps<TaggerSentence[]> {
    const { ids, offsets, meaningful } = yield* wait(this.words.vocabulary.encode(stream, texts));
    const sentences: TaggerSentence[] = [];
    for (const [t, text] of texts.entries()) {
      if (meaningful[t] === 0) continue;
      const spans = addon().spans(text);
      const spellings = new Int32Array((spans.length / 2) * FEATURES);
      let token = 0;
      for (const end of [...sentenceEnds(text), text.length]) {
        const first = token;
        for (; spans[2 * token] < end; token++) {
          const rows = this.#spelling.of(text.slice(spans[2 * token], spans[2 * token + 1]));
          for (let f = 0; f < FEATURES; f++) spellings[token * FEATURES + f] = rows[f];
        }
        if (token === first) continue;
        sentences.push({
          text: t,
          ids: ids.subarray(offsets[t] + first, offsets[t] + token),
          spellings: spellings.subarray(first * FEATURES, token * FEATURES),
          spans: spans.subarray(2 * first, 2 * token),
        });
      }
    }
    return sentences;
  }

  /** One row for each token. */
  logits(pass: Pass, sentences: readonly TaggerSentence[], noise: Noise = NO_NOISE): Tensor {
    const { ids } = tokensWithNoise(
      pass,
      sentences.map((each) => each.ids),
      noise,
    );
    const { x: spelt, offsets } = readFeatures(
      pass,
      this.#spellings,
      sentences.map(({ spellings }) => spellings),
    );
    const vectors = embedding(pass, this.words.wordVectors, ids);
    let x = dropout(pass, concatenate(pass, vectors, spelt), noise.vectors);
    for (const layer of this.#layers) x = dropout(pass, layer.forward(pass, x, offsets), noise.features);
    return this.#output.forward(pass, x);
  }

  /** Each text's mentions, in order. */
  *find(stream: Stream, precision: Precision, texts: readonly string[]): Steps<Span[][]> {
    const sentences = (yield* this.encode(stream, texts)).filter(({ ids }) => !isMostlyUnknown(ids));
    const batches = batchesByLength(sentences, stream.device.batchShape, ({ ids }) => ids.length);
    const outputs = yield* waitForAll(
      batches.map((batch) => Pass.run(stream, { precision }, (pass) => pass.read(this.logits(pass, batch)))),
    );
    const found = texts.map((): Span[] => []);
    for (const [b, batch] of batches.entries()) {
      let row = 0;
      for (const { text, ids, spans } of batch) {
        gather(outputs[b][0].subarray(3 * row, 3 * (row + ids.length)), spans, found[text]);
        row += ids.length;
      }
    }
    return found.map((spans) => spans.sort((a, b) => a.start - b.start));
  }

  close(): void {
    this.weights.close();
    if (this.description.vocabulary !== undefined) this.words.vocabulary.close();
  }

  #ownWords(vectors: Matrix | undefined): Words {
    const vocabulary = new Vocabulary(this.weights.device, this.description.vocabulary as string);
    return {
      vocabulary,
      wordVectors: this.weights.create(EMBEDDING, [vocabulary.size, vectors?.shape[1] ?? 1], 0),
    };
  }
}

/** A token is in a mention if that is likelier than not, whether it begins one or carries one on. */
function gather(logits: Float32Array, spans: Int32Array, found: Span[]): void {
  let open: Span | undefined;
  for (let t = 0; 3 * t < logits.length; t++) {
    const [begins, inside] = [logits[3 * t + BEGINS], logits[3 * t + INSIDE]];
    const outside = logits[3 * t + OUTSIDE];
    const [start, end] = [spans[2 * t], spans[2 * t + 1]];
    if (Math.exp(begins - outside) + Math.exp(inside - outside) < 1 || end - start > LONGEST_ASPECT) {
      open = undefined;
    } else if (open && inside > begins && end - open.start <= LONGEST_ASPECT) {
      open.end = end;
    } else {
      open = { start, end };
      found.push(open);
    }
  }
}
