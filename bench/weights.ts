import { readFileSync } from 'node:fs';
import { REFERENCE_SIZE } from './contract';

export type Weights = Record<string, { shape: [number, number]; values: Float32Array }>;

/** The float32 matrices of a safetensors file, read as a peer's user would, without the library. */
export function readWeights(path: string): Weights {
  const file = new Uint8Array(readFileSync(path));
  const dataStart = 8 + Number(new DataView(file.buffer).getBigUint64(0, true));
  const header: Record<string, { dtype?: string; shape: [number, number]; data_offsets: [number, number] }> =
    JSON.parse(new TextDecoder().decode(file.subarray(8, dataStart)));
  const weights: Weights = {};
  for (const [name, { dtype, shape, data_offsets: offsets }] of Object.entries(header)) {
    if (dtype !== 'F32') continue;
    const bytes = file.slice(dataStart + offsets[0], dataStart + offsets[1]);
    weights[name] = { shape, values: new Float32Array(bytes.buffer) };
  }
  return weights;
}

/** [ids, F]: the start of each token's embedding, which gives every contender the same BiLSTM input. */
export function bilstmInputs(weights: Weights, ids: number[]): Float32Array {
  const { embedding, filters } = REFERENCE_SIZE;
  const table = weights['embedding.weight'].values;
  const inputs = new Float32Array(ids.length * filters);
  for (const [token, id] of ids.entries()) {
    inputs.set(table.subarray(id * embedding, id * embedding + filters), token * filters);
  }
  return inputs;
}
