import { BiLstm, Embedding, Linear } from '../nn/layers.js';
import { add, columns, dropout, embedding, relu, sumRows } from '../nn/operations.js';
import type { Pass } from '../nn/pass.js';
import { pairScores } from '../nn/structure-operations.js';
import type { Indices, Tensor } from '../nn/tensor.js';
import type { Weights } from '../nn/weights.js';
import { ragged } from '../runtime/ragged.js';
import { FEATURES } from './spelling.js';

/** What a piece of text does: it carries on a word, or begins one, or begins a sentence. */
export const [CONTINUES, NEW_WORD, NEW_SENTENCE] = [0, 1, 2];

const SEGMENTER = { width: 48, hidden: 48, dropout: 0.25 };
const PARSER = { width: 96, hidden: 128, layers: 3, arcs: 128, relations: 96, dropout: 0.3 };
/** In training, the share of words that only their spelling is given for. */
const WORD_DROPOUT = 0.15;

/** One row for each item of the sequences: the sum of its `FEATURES` vectors. */
export function readFeatures(
  pass: Pass,
  table: Embedding,
  sequences: readonly Int32Array[],
): { x: Tensor; offsets: Indices } {
  const { ids, offsets } = ragged(sequences);
  for (let at = 0; pass.training && at < ids.length; at += FEATURES)
    if (pass.random.unit() < WORD_DROPOUT) ids[at] = 0;
  const items = new Int32Array(ids.length);
  for (let at = 0; at < ids.length; at++) items[at] = at / FEATURES;
  const x = sumRows(pass, table.forward(pass, pass.indices(ids)), pass.indices(items), ids.length / FEATURES);
  return { x, offsets: pass.offsets(offsets.map((offset) => offset / FEATURES)) };
}

/** Finds words and sentences, by tagging the tokenizer's pieces. */
export class Segmenter {
  readonly #features: Embedding;
  readonly #lstm: BiLstm;
  readonly #output: Linear;

  constructor(weights: Weights, rows: number) {
    this.#features = new Embedding(weights, 'segmenter.features', rows, SEGMENTER.width);
    this.#lstm = new BiLstm(weights, 'segmenter.lstm', SEGMENTER.width, SEGMENTER.hidden);
    this.#output = new Linear(weights, 'segmenter.output', 2 * SEGMENTER.hidden, 3);
  }

  forward(pass: Pass, texts: readonly Int32Array[]): Tensor {
    const { x, offsets } = readFeatures(pass, this.#features, texts);
    const states = this.#lstm.forward(pass, dropout(pass, x, SEGMENTER.dropout), offsets);
    return this.#output.forward(pass, dropout(pass, states, SEGMENTER.dropout));
  }
}

export interface Analysis {
  /** Logits for each word, the sentences' roots included. */
  tags: Tensor;
  heads: Tensor;
  /** Logits for the arcs from the rows `heads` to the rows `words`. */
  relations(words: Indices, heads: Indices): Tensor;
}

/** Dozat and Manning's graph-based parser, with a tagger on its middle layer. */
export class ArcNetwork {
  readonly #features: Embedding;
  readonly #layers: BiLstm[];
  readonly #tags: Linear;
  readonly #roles: Linear;
  readonly #affine: Linear;
  readonly #relations: Linear;

  constructor(weights: Weights, rows: number, tags: number, relations: number) {
    const { width, hidden, layers, arcs } = PARSER;
    this.#features = new Embedding(weights, 'arcs.features', rows, width);
    this.#layers = Array.from(
      { length: layers },
      (_, i) => new BiLstm(weights, `arcs.lstm${i}`, i ? 2 * hidden : width, hidden),
    );
    this.#tags = new Linear(weights, 'arcs.tags', 2 * hidden, tags);
    this.#roles = new Linear(weights, 'arcs.roles', 2 * hidden, 2 * (arcs + PARSER.relations));
    this.#affine = new Linear(weights, 'arcs.affine', arcs, arcs);
    this.#relations = new Linear(weights, 'arcs.relations', PARSER.relations, relations);
  }

  /** Each sentence begins with a word that stands for its root. */
  forward(pass: Pass, sentences: readonly Int32Array[]): Analysis {
    const { arcs, relations } = PARSER;
    const drop = (x: Tensor): Tensor => dropout(pass, x, PARSER.dropout);
    const { x, offsets } = readFeatures(pass, this.#features, sentences);
    const states = [drop(x)];
    for (const layer of this.#layers)
      states.push(drop(layer.forward(pass, states[states.length - 1], offsets)));
    const roles = this.#roles.forward(pass, states[PARSER.layers]);
    const [asDependent, asHead] = [0, arcs].map((from) => drop(relu(pass, columns(pass, roles, from, arcs))));
    const ends = [0, relations].map((from) => columns(pass, roles, 2 * arcs + from, relations));
    return {
      tags: this.#tags.forward(pass, states[2]),
      heads: pairScores(pass, this.#affine.forward(pass, asDependent), asHead, offsets),
      relations: (words, heads) =>
        this.#relations.forward(
          pass,
          relu(pass, add(pass, embedding(pass, ends[0], words), embedding(pass, ends[1], heads))),
        ),
    };
  }
}
