import type { CheckpointId } from '../encoders/checkpoint.js';
import type { Reading } from '../encoders/features.js';
import type { Matrix } from '../nn/tensor.js';
import type { Grammar } from '../parser/parser-core.js';
import type { AcBiLstmSizes } from './ac-bilstm.js';
import type { TreeSizes } from './tree-renn.js';

/** Those that `train` takes by name. */
export const ARCHITECTURES = ['ac-bilstm', 'tree-renn', 'bi-ian', 'linear'] as const;
export type Architecture = (typeof ARCHITECTURES)[number];

/** Of Bi-IAN: with each word's distance to the aspect, as in the paper, and two of the paper's baselines. */
export const FORMS = ['positional', 'plain', 'ian', 'bilstm'] as const;
export type Form = (typeof FORMS)[number];

export interface TaggerData {
  hidden: number;
  /** Its own, where the classifier has none. */
  vocabulary?: string;
}

/** What every model has. */
export interface Learned {
  labels: readonly string[];
  /** Logits are divided by this, so that confidence matches accuracy on the validation rows. */
  temperature: number;
  /** The share of each label that it has learnt to expect. Equal, if absent. */
  balance?: readonly number[];
  /** A model of aspects has one. */
  tagger?: TaggerData;
  tensors: ReadonlyMap<string, Matrix>;
}

export interface AcBiLstmData extends Learned {
  architecture: 'ac-bilstm';
  sizes: AcBiLstmSizes;
  /** One word a line; line `i` is row `i` of the embedding. */
  vocabulary: string;
}

export interface TreeData extends Learned {
  architecture: 'tree-renn';
  sizes: TreeSizes;
  vocabulary: string;
  /** That of its parser, whose tensors have `PARSER_PREFIX`. It may have none. */
  grammar: Grammar;
}

export interface BiIanData extends Learned {
  architecture: 'bi-ian';
  form: Form;
  /** With no filters, the BiLSTM reads the word vectors themselves. */
  sizes: { embedding: number; filters: number; hidden: number };
  vocabulary: string;
  /** Only in the bundled file, which has no words of its own: the digest of those that it reads. */
  borrowed?: string;
}

export interface LinearData extends Learned {
  architecture: 'linear';
  /** The most tokens in a term. */
  sizes: { order: number };
  /** One term a line, with spaces between its tokens. */
  vocabulary: string;
}

export interface EncoderId extends CheckpointId {
  feature: Reading;
  /** Those of the texts that it learnt from. */
  scripts: string[];
}

/** What `--encoder` would take to name this very checkpoint. */
export function checkpointName({ name, revision }: EncoderId): string {
  return revision === null ? name : `${name}@${revision}`;
}

export interface EncoderData extends Learned {
  architecture: 'encoder';
  encoder: EncoderId;
}

/** All that a model file holds, on no device. */
export type ModelData = AcBiLstmData | TreeData | BiIanData | LinearData | EncoderData;

export const EMBEDDING = 'embedding.weight';
export const PARSER_PREFIX = 'parser.';

/** Whether its texts are marked mentions. */
export function judgesAspects(data: ModelData): boolean {
  return (
    data.architecture === 'bi-ian' || (data.architecture === 'encoder' && data.encoder.feature === 'aspect')
  );
}

/** Whether it is a network straight over word vectors, which can be copied, given more words and relabelled. */
export function isOverWords(data: ModelData): data is AcBiLstmData | BiIanData {
  return data.architecture === 'ac-bilstm' || data.architecture === 'bi-ian';
}
