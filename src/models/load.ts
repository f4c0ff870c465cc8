import * as v from 'valibot';
import { callback, integer, invalidArgument, optionsOf, parse, signalOption } from '../arguments.js';
import { filePath } from '../data/file-options.js';
import type { DownloadOptions } from '../encoders/hub.js';
import { SentishiftError } from '../errors.js';
import { type ComputeOptions, computeEntries, type Device, type DeviceOptions } from '../runtime/device.js';
import { deviceFor } from '../runtime/get-device.js';
import { LANGUAGES } from '../text/language.js';
import type { Classifier } from './classifier.js';
import { LinearClassifier } from './linear-classifier.js';
import { Model } from './model.js';
import { checkpointName, type EncoderData, type ModelData } from './model-data.js';
import { checksumOf, checkWeights, invalidModel, readModelFile } from './model-file.js';
import { BUNDLED_ASPECTS, modelPath } from './model-path.js';
import { WordClassifier } from './word-classifier.js';

export interface LoadOptions extends ComputeOptions, DownloadOptions {
  /** For a model that has an encoder: another folder or hub name that holds the very same checkpoint. */
  encoder?: string;
  /** While this many texts are waiting, a further request fails with `QUEUE_FULL`. A million by default. */
  queueLimit?: number;
}

const loadOptions = optionsOf({
  ...computeEntries,
  encoder: v.optional(filePath),
  signal: signalOption,
  onDownload: callback<(fraction: number) => void>(),
  queueLimit: v.optional(integer(1, Number.MAX_SAFE_INTEGER)),
});

async function withEncoder(device: Device, data: EncoderData, options: LoadOptions): Promise<Classifier> {
  const [{ Encoder }, { EncoderClassifier }] = await Promise.all([
    import('../encoders/encoder.js'),
    import('./encoder-classifier.js'),
  ]);
  const source = options.encoder ?? checkpointName(data.encoder);
  const encoder = await Encoder.open(
    device,
    device.scoringPrecision(options.precision ?? 'auto'),
    source,
    options,
  );
  try {
    if (encoder.id.sha256 !== data.encoder.sha256)
      throw new SentishiftError(
        'INVALID_MODEL',
        `the encoder ${source} is not the checkpoint that it was trained on`,
      );
    return new EncoderClassifier(encoder, data, { complete: true });
  } finally {
    encoder.close();
  }
}

async function networkOf(device: Device, data: ModelData, options: LoadOptions): Promise<Classifier> {
  if (data.architecture === 'ac-bilstm') return new WordClassifier(device, data, { complete: true });
  if (data.architecture === 'linear') return new LinearClassifier(device, data, { complete: true });
  if (data.architecture === 'encoder') return withEncoder(device, data, options);
  if (data.architecture === 'bi-ian') {
    const { BiIanClassifier } = await import('./aspects/bi-ian-classifier.js');
    return new BiIanClassifier(device, data, { complete: true });
  }
  const { TreeClassifier } = await import('./tree-classifier.js');
  return new TreeClassifier(device, device.scoringPrecision(options.precision ?? 'auto'), data, {
    complete: true,
  });
}

/** `data` must be whole. */
export async function classifierOf(
  device: Device,
  data: ModelData,
  options: LoadOptions,
): Promise<Classifier> {
  const classifier = await networkOf(device, data, options);
  if (data.tagger) classifier.tagger = (await import('./aspects/tagger.js')).Tagger.from(data, classifier);
  return classifier;
}

/** Names the device, once it is known whether the model has an encoder. */
type ChooseDevice = (hasEncoder: boolean) => DeviceOptions['device'];

async function loadClassifier(path: string, options: LoadOptions, choose: ChooseDevice): Promise<Classifier> {
  const data = await readModelFile(path);
  const kind = choose(data.architecture === 'encoder');
  const device = deviceFor('scoring', { device: kind, threads: options.threads });
  if (options.encoder !== undefined && data.architecture !== 'encoder') {
    throw invalidArgument('options.encoder', 'nothing, as this model has no encoder', options.encoder);
  }
  try {
    const classifier = await classifierOf(device, data, options);
    await checkWeights(classifier.allWeights, data.tensors.size);
    classifier.checksum = checksumOf(data);
    return classifier;
  } catch (error) {
    throw invalidModel(path, error);
  }
}

export async function loadChoosing(
  name: string | undefined,
  options: LoadOptions,
  choose: ChooseDevice,
): Promise<Model> {
  const settings = parse(loadOptions, options, 'options');
  const names: readonly string[] = name === undefined ? LANGUAGES : [parse(filePath, name, 'name')];
  const classifiers = await Promise.all(
    names.map((each) => loadClassifier(modelPath(each), settings, choose)),
  );
  const { precision, threads, queueLimit } = settings;
  const { kind: device } = classifiers[0].weights.device;
  const loadCompanion = (): Promise<Model> =>
    load(BUNDLED_ASPECTS, { device, threads, precision, queueLimit });
  return new Model(classifiers, precision, queueLimit, names.includes('en') ? loadCompanion : undefined);
}

/** Loads `'en'`, `'zh'`, `'en-aspects'` or a model file. With no name, each text goes to the bundled model for its script. */
export function load(name?: string, options?: LoadOptions): Promise<Model>;
export function load(options: LoadOptions): Promise<Model>;
export async function load(name?: string | LoadOptions, options?: LoadOptions): Promise<Model> {
  if (name?.constructor === Object && options === undefined) return load(undefined, name as LoadOptions);
  return loadChoosing(name as string | undefined, options ?? {}, () => options?.device);
}
