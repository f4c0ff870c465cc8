import { invalidArgument, parse } from '../arguments.js';
import { filePath } from './file-options.js';
import { extensionOf } from './format.js';
import { gzipIfNamed } from './gzip.js';
import { openBytes } from './open-bytes.js';
import { replaceFile } from './replace-file.js';
import { type KeepWord, VectorParser, type WordVectors } from './vector-parser.js';

export type { KeepWord, WordVectors };

const ROWS_PER_CHUNK = 64;

const isBinary = (path: string): boolean => extensionOf(path) === 'bin';

/** Reads GloVe text, word2vec text or (for `.bin`) word2vec binary. A repeated word keeps its first vector. */
export async function readVectorFile(
  path: string,
  keep: KeepWord,
  signal?: AbortSignal,
): Promise<WordVectors> {
  const parser = new VectorParser(parse(filePath, path, 'path'), isBinary(path), keep);
  for await (const chunk of (await openBytes(path, signal)).chunks) parser.push(chunk);
  return parser.end();
}

function textRow(word: string, vector: Float32Array): Buffer {
  // Nine digits bring every float32 back exactly.
  return Buffer.from(`${word} ${Array.from(vector, (value) => Number(value.toPrecision(9))).join(' ')}\n`);
}

function binaryRow(word: string, vector: Float32Array): Buffer {
  const bytes = Buffer.alloc(vector.byteLength);
  for (let i = 0; i < vector.length; i++) bytes.writeFloatLE(vector[i], 4 * i);
  return Buffer.concat([Buffer.from(`${word} `), bytes, Buffer.from('\n')]);
}

/** Writes word2vec text, or word2vec binary for `.bin`; gzipped for `.gz`. */
export async function writeVectorFile(path: string, { words, width, values }: WordVectors): Promise<void> {
  if (values.length !== words.length * width) {
    throw invalidArgument('values', `${words.length * width} numbers`, values.length);
  }
  const encode = isBinary(parse(filePath, path, 'path')) ? binaryRow : textRow;

  function row(word: string, index: number): Buffer {
    const vector = values.subarray(index * width, (index + 1) * width);
    if (!/^[^\0- ]+$/.test(word)) throw invalidArgument(`words[${index}]`, 'a word without spaces', word);
    if (!vector.every(Number.isFinite)) throw invalidArgument('values', 'finite numbers', vector);
    return encode(word, vector);
  }

  function* chunks(): Generator<Buffer | string> {
    yield `${words.length} ${width}\n`;
    for (let start = 0; start < words.length; start += ROWS_PER_CHUNK) {
      yield Buffer.concat(words.slice(start, start + ROWS_PER_CHUNK).map((word, i) => row(word, start + i)));
    }
  }

  await replaceFile(path, gzipIfNamed(path, chunks()));
}
