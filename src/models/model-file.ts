// docs/model-file.md describes the format.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import { integer, oneOf, parse, real, show } from '../arguments.js';
import { fileError, fileName } from '../data/file-errors.js';
import { decodeSafetensors, encodeSafetensors, type StoredTensor } from '../data/safetensors.js';
import { READINGS } from '../encoders/features.js';
import { SentishiftError } from '../errors.js';
import type { Matrix } from '../nn/tensor.js';
import type { Weights } from '../nn/weights.js';
import type { ParserData } from '../parser/parser-core.js';
import { PACKAGE_ROOT } from '../runtime/package-root.js';
import { layerSize, WIDEST_LAYER } from './ac-bilstm.js';
import {
  type AcBiLstmData,
  type BiIanData,
  EMBEDDING,
  FORMS,
  judgesAspects,
  type ModelData,
} from './model-data.js';
import { modelPath } from './model-path.js';

const FORMAT = 'sentishift';
const FORMAT_VERSION = '1';
const SCALES = '.scales';
const BLANK_CHECKSUM = '0'.repeat(64);
// Quotes inside a JSON string are escaped, so no word or label can look like this.
const CHECKSUM_KEY = '"sha256":"';

const json = <S extends v.GenericSchema>(schema: S) =>
  v.pipe(v.string(), v.parseJson(undefined, 'JSON'), schema);

const names = (least: number) => v.pipe(v.array(v.string()), v.minLength(least));
const grammarSchema = json(v.object({ words: names(0), tags: names(1), relations: names(1) }));
const taggerSchema = json(v.object({ hidden: layerSize, vocabulary: v.optional(v.string()) }));

const ARCHITECTURE_SCHEMAS = [
  v.object({ architecture: v.literal('parser'), grammar: grammarSchema }),
  v.object({
    architecture: v.literal('tree-renn'),
    sizes: json(v.object({ embedding: layerSize, hidden: layerSize, window: integer(1, 64) })),
    vocabulary: v.string(),
    grammar: grammarSchema,
  }),
  v.object({
    architecture: v.literal('ac-bilstm'),
    sizes: json(
      v.object({
        embedding: layerSize,
        filters: layerSize,
        window: v.picklist([1, 3, 5, 7, 9]),
        hidden: layerSize,
        attention: layerSize,
      }),
    ),
    vocabulary: v.string(),
  }),
  v.object({
    architecture: v.literal('bi-ian'),
    form: oneOf(FORMS),
    sizes: json(v.object({ embedding: layerSize, filters: integer(0, WIDEST_LAYER), hidden: layerSize })),
    vocabulary: v.string(),
    tagger: taggerSchema,
    borrowed: v.optional(v.string()),
  }),
  v.object({
    architecture: v.literal('linear'),
    sizes: json(v.object({ order: integer(1, 8) })),
    vocabulary: v.string(),
  }),
  v.object({
    architecture: v.literal('encoder'),
    encoder: json(
      v.object({
        name: v.string(),
        revision: v.nullable(v.string()),
        sha256: v.string(),
        feature: oneOf(READINGS),
        scripts: names(0),
      }),
    ),
    tagger: v.optional(taggerSchema),
  }),
] as const;
const architectureSchema = v.variant('architecture', ARCHITECTURE_SCHEMAS);

const classifierSchema = v.object({
  labels: json(
    v.pipe(
      v.array(v.string()),
      v.check(
        (labels) => labels.length >= 2 && new Set(labels).size === labels.length,
        'two or more distinct labels',
      ),
    ),
  ),
  calibration: json(v.object({ temperature: real(0.01, 100), balance: v.optional(v.array(real(1e-12, 1))) })),
});

/** Of the whole file, with zeros where the checksum itself stands. */
function checksum([first, ...rest]: Buffer[]): { at: number; digest: string } {
  const at = first.indexOf(CHECKSUM_KEY) + CHECKSUM_KEY.length;
  const hash = createHash('sha256').update(first.subarray(0, at)).update(BLANK_CHECKSUM);
  for (const chunk of [first.subarray(at + BLANK_CHECKSUM.length), ...rest]) hash.update(chunk);
  return { at, digest: hash.digest('hex') };
}

export function encodeModel(data: ModelData | ParserData): Buffer[] {
  const {
    tensors: matrices,
    temperature,
    balance,
    ...rest
  } = { temperature: undefined, balance: undefined, ...data };
  const description = temperature === undefined ? rest : { ...rest, calibration: { temperature, balance } };
  const tensors = new Map<string, StoredTensor>();
  for (const [name, { shape, values, scales }] of matrices) {
    tensors.set(name, { shape, values });
    if (scales) tensors.set(name + SCALES, { shape: [scales.length], values: scales });
  }
  const metadata = {
    format: FORMAT,
    format_version: FORMAT_VERSION,
    sha256: BLANK_CHECKSUM,
    ...Object.fromEntries(
      Object.entries(description)
        .toSorted(([a], [b]) => (a < b ? -1 : 1))
        .map(([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)]),
    ),
  };
  const chunks = encodeSafetensors(metadata, tensors);
  const { at, digest } = checksum(chunks);
  chunks[0].write(digest, at);
  return chunks;
}

function decodeModel(bytes: Buffer): ModelData | ParserData {
  const file = decodeSafetensors(bytes);
  const { format, format_version: version, sha256 } = file.metadata;
  if (format !== FORMAT) throw new Error('it is not a sentishift model');
  if (version !== FORMAT_VERSION) {
    throw new Error(`it has format version ${show(version)}, which needs a later release of sentishift`);
  }
  if (checksum([bytes]).digest !== sha256)
    throw new Error('it is damaged or cut short (its checksum does not match)');

  const description = parse(architectureSchema, file.metadata, 'metadata');
  const stored = file.tensors();
  const tensors = new Map<string, Matrix>();
  for (const [name, { shape, values }] of stored) {
    if (name.endsWith(SCALES)) continue;
    if (shape.length !== 2) throw new Error(`tensor ${show(name)} is not a matrix`);
    tensors.set(name, {
      shape: [shape[0], shape[1]],
      values,
      scales: stored.get(name + SCALES)?.values as Float32Array,
    });
  }
  if (description.architecture === 'parser') return { ...description, tensors };
  const { calibration, labels } = parse(classifierSchema, file.metadata, 'metadata');
  if ((calibration.balance ?? labels).length !== labels.length)
    throw new Error('its balance does not fit its labels');
  const data = { ...description, labels, ...calibration, tensors };
  if (judgesAspects(data) !== 'tagger' in data)
    throw new Error('only a model of aspects has a tagger, and each must');
  return data;
}

/** Blames the file at `path` for `cause`, unless memory ran out or the caller gave up. */
export function invalidModel(path: string, cause: unknown): Error {
  if (cause instanceof SentishiftError && ['OUT_OF_MEMORY', 'ABORTED'].includes(cause.code)) return cause;
  return new SentishiftError('INVALID_MODEL', `cannot load ${fileName(path)}: ${(cause as Error).message}`, {
    cause,
  });
}

const checksums = new WeakMap<object, string>();

/** That of the file which `data` was read from. */
export function checksumOf(data: ModelData): string | undefined {
  return checksums.get(data);
}

export async function readStoredFile(path: string): Promise<ModelData | ParserData> {
  const bytes = await readFile(path).catch((error) => {
    if (error.code !== 'ENOENT' || !path.startsWith(join(PACKAGE_ROOT, 'models')))
      throw fileError(error, 'read', path);
    throw new SentishiftError(
      'FILE_ACCESS',
      `the bundled models are not in ${PACKAGE_ROOT}; set SENTISHIFT_HOME to the package's folder`,
    );
  });
  try {
    const data = decodeModel(bytes);
    const at = bytes.indexOf(CHECKSUM_KEY) + CHECKSUM_KEY.length;
    checksums.set(data, bytes.toString('latin1', at, at + BLANK_CHECKSUM.length));
    return data;
  } catch (error) {
    throw invalidModel(path, error);
  }
}

/** Names a model's words and their vectors. */
export function digestOfWords({ vocabulary, tensors }: AcBiLstmData): string {
  const { values } = tensors.get(EMBEDDING) as Matrix;
  return createHash('sha256').update(vocabulary).update(values).digest('hex');
}

/** The bundled aspect model reads the bundled English one's word vectors. */
async function withBorrowedWords(path: string, stored: BiIanData): Promise<BiIanData> {
  const { borrowed, ...data } = stored;
  const lender = (await readModelFile(modelPath('en'))) as AcBiLstmData;
  if (digestOfWords(lender) !== borrowed)
    throw invalidModel(path, new Error('it needs the word vectors of the release that it came with'));
  const tensors = new Map(data.tensors).set(EMBEDDING, lender.tensors.get(EMBEDDING) as Matrix);
  const whole = { ...data, vocabulary: lender.vocabulary, tensors };
  checksums.set(whole, checksumOf(stored) as string);
  return whole;
}

export async function readModelFile(path: string): Promise<ModelData> {
  const data = await readStoredFile(path);
  if (data.architecture === 'parser') throw invalidModel(path, new Error('it is a parser, not a classifier'));
  return data.architecture === 'bi-ian' && data.borrowed ? withBorrowedWords(path, data) : data;
}

/** For networks just made from a file that has `tensors` tensors. */
export async function checkWeights(all: readonly Weights[], tensors: number): Promise<void> {
  if (all.reduce((sum, { byName }) => sum + byName.size, 0) !== tensors)
    throw new Error('it has tensors that its architecture lacks');
  for (const weights of all) {
    if (!(await weights.areFinite(weights.device.stream)))
      throw new Error('it has weights that are not finite');
  }
}
