import { cachedFeatures } from '../encoders/cached-features.js';
import type { Reading } from '../encoders/features.js';
import { EncoderClassifier, STANDARD } from '../models/encoder-classifier.js';
import type { Matrix } from '../nn/tensor.js';
import { usualScripts } from '../text/scripts.js';
import type { Job } from './job.js';
import type { Texts } from './word-table.js';

/** Enough to know each dimension's mean and spread. */
const SAMPLE_TEXTS = 2000;
/** For too few rows to hold any back. Hundreds of dimensions fit a few rows perfectly, whatever their labels. */
const UNMEASURED_TEMPERATURE = 3;

/** The layer norm's weights that give each dimension of these vectors mean 0 and variance 1. */
function standardising(features: Float32Array[], width: number): Map<string, Matrix> {
  const [sums, squares] = [new Float64Array(width), new Float64Array(width)];
  for (const feature of features) {
    const mean = feature.reduce((sum, value) => sum + value, 0) / width;
    const spread = Math.sqrt(
      feature.reduce((sum, value) => sum + (value - mean) ** 2, 0) / width + STANDARD.epsilon,
    );
    for (let i = 0; i < width; i++) {
      sums[i] += (feature[i] - mean) / spread / features.length;
      squares[i] += ((feature[i] - mean) / spread) ** 2 / features.length;
    }
  }
  // A dimension that a few texts happen to agree on must not be blown up.
  const variances = squares.map((square, i) => Math.max(square - sums[i] ** 2, 0));
  const floor = 1e-8 + variances.toSorted()[width >> 1] / 16;
  const weight = Float32Array.from(variances, (variance) => 1 / Math.sqrt(variance + floor));
  return new Map([
    [STANDARD.weight, { shape: [1, width], values: weight }],
    [STANDARD.bias, { shape: [1, width], values: weight.map((scale, i) => -scale * sums[i]) }],
  ]);
}

/** An untrained classifier over an encoder, fitted to the spread of these texts' vectors. */
export async function newEncoderClassifier(
  job: Job,
  labels: readonly string[],
  { training: texts, later }: Texts,
  source: string,
  feature: Reading = 'prompt',
): Promise<EncoderClassifier> {
  const encoder = await job.encoder(source);
  const sample = texts.length > SAMPLE_TEXTS ? job.random.shuffled(texts).slice(0, SAMPLE_TEXTS) : texts;
  const features = await cachedFeatures(encoder, feature, sample, job.encodingOptions());
  const tensors = standardising(
    features.filter((each) => each !== null),
    encoder.widthOf(feature),
  );
  const scripts = [
    ...new Set([sample, later].flatMap((each) => (each.length > 0 ? usualScripts(each) : []))),
  ];
  const data = {
    architecture: 'encoder',
    encoder: { ...encoder.id, feature, scripts },
    labels,
    temperature: UNMEASURED_TEMPERATURE,
    tensors,
  } as const;
  return job.own(new EncoderClassifier(encoder, data, {}));
}
