import { HEAD_SIZE, MMD_SIZE, REFERENCE_SIZE, type Task, TREE_SIZE } from './contract';

interface Traits {
  /** What a case's size counts. */
  unit: string;
  /** For each unit. Only matrix products count, and a folded table does none for the convolution. */
  operations?(folded: boolean): number;
  /** Set where the output has a row for each text or token, whose place then depends on the batching. */
  rows?: 'text' | 'token';
  /** The lengths of the output's parts. They differ in scale, so each is checked by itself. */
  parts?(length: number): number[];
  /** By default, `largest`. */
  check?: 'largest' | 'rms' | 'trees';
  /** For int8, in place of a smaller largest value. It rounds states in fixed steps, and a rehearsal's are very small. */
  leastScale?: number;
}

const { embedding, filters, hidden, attention } = REFERENCE_SIZE;
const CONVOLUTION = 2 * 3 * filters * embedding;
const BILSTM = 2 * 8 * hidden * (filters + hidden);
const AC_BILSTM = CONVOLUTION + BILSTM + 2 * 2 * hidden * attention;
const WITH_BACKWARD = 3;
/** Twelve layers, each with the weights of twelve square matrices. */
const BERT_BASE = 2 * 12 * 12 * HEAD_SIZE.width ** 2;
const TREE_MATRIX = TREE_SIZE.width ** 2;

const halves = (length: number) => [length / 2, length / 2];

export const TASKS: Record<Task, Traits> = {
  score: { unit: 'tokens', rows: 'text', operations: (folded) => AC_BILSTM - (folded ? CONVOLUTION : 0) },
  aspects: { unit: 'tokens', rows: 'text' },
  train: { unit: 'tokens', operations: () => WITH_BACKWARD * AC_BILSTM },
  bilstm: { unit: 'tokens', rows: 'token', leastScale: 0.04, operations: () => BILSTM },
  'bilstm-backward': { unit: 'tokens', rows: 'token', operations: () => WITH_BACKWARD * BILSTM },
  mmd: { unit: 'pairs', parts: (length) => [1, length - 1], operations: () => 2 * 2 * MMD_SIZE.width },
  tree: {
    unit: 'parents',
    parts: (length) => [length - 2 * TREE_MATRIX, TREE_MATRIX, TREE_MATRIX],
    operations: () => WITH_BACKWARD * 2 * 2 * TREE_MATRIX,
  },
  'similarity-head': { unit: 'rows', parts: halves },
  'similarity-model': { unit: 'tokens', parts: halves, operations: () => WITH_BACKWARD * AC_BILSTM },
  encode: { unit: 'tokens', rows: 'token', check: 'rms', operations: () => BERT_BASE },
  parse: { unit: 'tokens', check: 'trees' },
};
