import type { Sentence, Word } from '../data/conllu.js';
import { Pass } from '../nn/pass.js';
import type { Matrix } from '../nn/tensor.js';
import { Weights, type WeightsOptions } from '../nn/weights.js';
import type { Precision } from '../runtime/addon.js';
import type { Device } from '../runtime/device.js';
import { batchesByLength } from '../runtime/ragged.js';
import { type Steps, wait, waitForAll } from '../runtime/steps.js';
import type { Stream } from '../runtime/stream.js';
import { ArcNetwork, CONTINUES, NEW_SENTENCE, NEW_WORD, Segmenter } from './networks.js';
import { JOINED, PARAGRAPH, type Pieces, piecesOf } from './pieces.js';
import { spanningTree } from './spanning-tree.js';
import { FEATURES, Spelling } from './spelling.js';

export interface Grammar {
  words: readonly string[];
  tags: readonly string[];
  relations: readonly string[];
}

export interface ParserData {
  architecture: 'parser';
  grammar: Grammar;
  tensors: ReadonlyMap<string, Matrix>;
}

/** Arcs cost the square of the length, so a longer sentence is parsed in parts, which are then joined. */
export const LONGEST_PART = 160;
export const ROOT = 'root';
const BETWEEN_PARTS = 'parataxis';

function argmax(values: Float32Array, row: number, columns: number, from = 0): number {
  let best = from;
  for (let c = from + 1; c < columns; c++)
    if (values[row * columns + c] > values[row * columns + best]) best = c;
  return best;
}

function partsOf<T>(sentence: readonly T[]): T[][] {
  const count = Math.ceil(sentence.length / LONGEST_PART);
  const edge = (part: number): number => Math.floor((part * sentence.length) / count);
  return Array.from({ length: count }, (_, part) => sentence.slice(edge(part), edge(part + 1)));
}

/** Numbers the parts' heads through the whole sentence, and hangs each later root on the first. */
function join(parts: Word[][]): void {
  const root = parts[0].findIndex(({ head }) => head === 0) + 1;
  for (let p = 1, before = parts[0].length; p < parts.length; before += parts[p++].length) {
    for (const word of parts[p]) {
      if (word.head === 0) word.relation = BETWEEN_PARTS;
      word.head = word.head === 0 ? root : word.head + before;
    }
  }
}

/** A parser's two networks on a device. */
export class ParserCore {
  readonly grammar: Grammar;
  readonly weights: Weights;
  readonly spelling: Spelling;
  readonly segmenter: Segmenter;
  readonly arcs: ArcNetwork;

  constructor(
    device: Device,
    { grammar, tensors }: Omit<ParserData, 'architecture'>,
    options: Omit<WeightsOptions, 'values'>,
  ) {
    this.grammar = grammar;
    this.weights = new Weights(device, { ...options, values: tensors });
    this.spelling = new Spelling(grammar.words);
    this.segmenter = new Segmenter(this.weights, this.spelling.rows);
    this.arcs = new ArcNetwork(
      this.weights,
      this.spelling.rows,
      grammar.tags.length,
      grammar.relations.length,
    );
  }

  *parse(stream: Stream, precision: Precision, texts: readonly string[]): Steps<Sentence[][]> {
    const documents = yield* this.segment(stream, precision, texts);
    yield* this.attach(stream, precision, documents.flat());
    return documents;
  }

  /** Each text's sentences, whose words have only their forms and places. */
  *segment(stream: Stream, precision: Precision, texts: readonly string[]): Steps<Sentence[][]> {
    const items = texts.map((text) => ({
      text,
      pieces: piecesOf(text, this.spelling),
      sentences: [] as Sentence[],
    }));
    const batches = batchesByLength(items, stream.device.batchShape, ({ pieces }) => pieces.gaps.length);
    const outputs = yield* waitForAll(
      batches.map((batch) =>
        Pass.run(stream, { precision }, (pass) =>
          pass.read(
            this.segmenter.forward(
              pass,
              batch.map(({ pieces }) => pieces.features),
            ),
          ),
        ),
      ),
    );
    for (const [b, batch] of batches.entries()) {
      let row = 0;
      for (const item of batch) {
        item.sentences = gather(item.text, item.pieces, outputs[b][0].subarray(3 * row));
        row += item.pieces.gaps.length;
      }
    }
    return items.map(({ sentences }) => sentences);
  }

  /** A sentence as the arc network reads it. */
  featuresOf(words: readonly Pick<Word, 'form'>[]): Int32Array {
    const features = new Int32Array((words.length + 1) * FEATURES).fill(this.spelling.hashed(0), 0, FEATURES);
    for (let w = 0; w < words.length; w++) {
      const rows = this.spelling.of(words[w].form);
      for (let f = 0; f < FEATURES; f++) features[(w + 1) * FEATURES + f] = rows[f];
    }
    return features;
  }

  /** Fills in each word's tag, head and relation. */
  *attach(stream: Stream, precision: Precision, sentences: readonly Sentence[]): Steps<void> {
    const parted = sentences.map(partsOf);
    for (const batch of batchesByLength(parted.flat(), stream.device.batchShape, (part) => part.length + 1)) {
      const pass = new Pass(stream, { precision });
      try {
        yield* this.#attachBatch(pass, batch);
      } finally {
        pass.close();
      }
    }
    parted.forEach(join);
  }

  async data(): Promise<ParserData> {
    return {
      architecture: 'parser',
      grammar: this.grammar,
      tensors: await this.weights.read(this.weights.device.stream),
    };
  }

  close(): void {
    this.weights.close();
  }

  *#attachBatch(pass: Pass, batch: Word[][]): Steps<void> {
    const { tags, relations } = this.grammar;
    const analysis = this.arcs.forward(
      pass,
      batch.map((part) => this.featuresOf(part)),
    );
    const [tagScores, headScores] = yield* wait(pass.read(analysis.tags, analysis.heads));
    const words = batch.flat();
    const [rows, headRows] = [new Int32Array(words.length), new Int32Array(words.length)];
    const stride = analysis.heads.columns;
    for (let p = 0, first = 0, at = 0; p < batch.length; first += batch[p++].length + 1) {
      const heads = spanningTree(headScores, first * stride, stride, batch[p].length + 1);
      for (let w = 1; w < heads.length; w++, at++) {
        words[at].head = heads[w];
        words[at].tag = tags[argmax(tagScores, first + w, tags.length)];
        rows[at] = first + w;
        headRows[at] = first + heads[w];
      }
    }
    const [scores] = yield* wait(pass.read(analysis.relations(pass.indices(rows), pass.indices(headRows))));
    // The first relation is the root's, and no other word's.
    for (const [at, word] of words.entries())
      word.relation = relations[word.head === 0 ? 0 : argmax(scores, at, relations.length, 1)];
  }
}

/** A word has no space in it, and a blank line always ends a sentence. */
function gather(text: string, { spans, gaps }: Pieces, scores: Float32Array): Sentence[] {
  const sentences: Sentence[] = [];
  for (let p = 0; p < gaps.length; p++) {
    const role =
      gaps[p] === PARAGRAPH ? NEW_SENTENCE : argmax(scores, p, 3, gaps[p] === JOINED ? CONTINUES : NEW_WORD);
    if (role === NEW_SENTENCE) sentences.push([]);
    const sentence = sentences[sentences.length - 1];
    if (role !== CONTINUES)
      sentence.push({ form: '', tag: '', head: 0, relation: '', start: spans[2 * p], end: 0 });
    const word = sentence[sentence.length - 1];
    word.end = spans[2 * p + 1];
    word.form = text.slice(word.start, word.end);
  }
  return sentences;
}
