import type { Matrix } from '../nn/tensor.js';
import type { AcBiLstmSizes } from './ac-bilstm.js';

export const ARCHITECTURES = ['ac-bilstm'] as const;
export type Architecture = (typeof ARCHITECTURES)[number];

/** All that a model file holds, on no device. */
export interface ModelData {
  architecture: Architecture;
  sizes: AcBiLstmSizes;
  labels: readonly string[];
  /** One word a line; line `i` is row `i` of the embedding. */
  vocabulary: string;
  /** Logits are divided by this, so that confidence matches accuracy on the validation rows. */
  temperature: number;
  tensors: ReadonlyMap<string, Matrix>;
}

export const EMBEDDING = 'embedding.weight';
