// The safetensors container: an 8-byte length, a JSON header, then each tensor's bytes with no gaps.
import * as v from 'valibot';
import { integer, parse } from '../arguments.js';

export interface StoredTensor {
  shape: readonly number[];
  values: Float32Array | Int8Array;
}

const ARRAY_TYPES = { F32: Float32Array, I8: Int8Array };
const size = integer(0, Number.MAX_SAFE_INTEGER);
const headerSchema = v.objectWithRest(
  { __metadata__: v.optional(v.record(v.string(), v.string()), {}) },
  v.object({ dtype: v.string(), shape: v.array(size), data_offsets: v.strictTuple([size, size]) }),
);

/** The file's bytes: the header, then each tensor. */
export function encodeSafetensors(
  metadata: Record<string, string>,
  tensors: Map<string, StoredTensor>,
): Buffer[] {
  // Wider elements first keeps every tensor aligned.
  const sorted = [...tensors].sort(([, a], [, b]) => b.values.BYTES_PER_ELEMENT - a.values.BYTES_PER_ELEMENT);
  let end = 0;
  const entries = sorted.map(([name, { shape, values }]) => {
    end += values.byteLength;
    const dtype = values instanceof Int8Array ? 'I8' : 'F32';
    return [name, { dtype, shape, data_offsets: [end - values.byteLength, end] }];
  });
  const json = Buffer.from(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  const header = Buffer.alloc(8 + 8 * Math.ceil(json.length / 8), ' ');
  header.writeBigUInt64LE(BigInt(header.length - 8));
  json.copy(header, 8);
  return [
    header,
    ...sorted.map(([, { values }]) => Buffer.from(values.buffer, values.byteOffset, values.byteLength)),
  ];
}

export interface Safetensors {
  metadata: Record<string, string>;
  /** Checks the layout, and gives views of the file's bytes. */
  tensors(): Map<string, StoredTensor>;
}

/** Throws an error whose message says what is wrong. */
export function decodeSafetensors(bytes: Buffer): Safetensors {
  if (bytes[8] !== '{'.charCodeAt(0)) throw new Error('it is not a safetensors file');
  const start = 8 + Number(bytes.readBigUInt64LE());
  if (start > bytes.length) throw new Error('it is cut short');
  let json: unknown;
  try {
    json = JSON.parse(bytes.toString('utf8', 8, start));
  } catch {
    throw new Error('its header is damaged');
  }
  const { __metadata__: metadata, ...entries } = parse(headerSchema, json, 'header');

  function tensors(): Map<string, StoredTensor> {
    const result = new Map<string, StoredTensor>();
    let position = 0;
    const inOrder = Object.entries(entries).sort(([, a], [, b]) => a.data_offsets[0] - b.data_offsets[0]);
    for (const [name, { dtype, shape, data_offsets: offsets }] of inOrder) {
      if (dtype !== 'F32' && dtype !== 'I8')
        throw new Error(`tensor ${JSON.stringify(name)} is neither F32 nor I8`);
      const count = shape.reduce((a, b) => a * b, 1);
      const end = position + count * ARRAY_TYPES[dtype].BYTES_PER_ELEMENT;
      if (offsets[0] !== position || offsets[1] !== end || start + end > bytes.length) {
        throw new Error(`tensor ${JSON.stringify(name)} is not where its header says`);
      }
      const at = bytes.byteOffset + start + position;
      result.set(name, { shape, values: new ARRAY_TYPES[dtype](bytes.buffer as ArrayBuffer, at, count) });
      position = end;
    }
    if (start + position !== bytes.length) throw new Error('it has bytes after its last tensor');
    return result;
  }
  return { metadata, tensors };
}
