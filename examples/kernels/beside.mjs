// What the five examples share. Each takes `cpu` or `cuda` as its argument, and needs tfjs from bench/.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import * as nn from 'sentishift/nn';

const fromBench = createRequire(new URL('../../bench/', import.meta.url));
const kind = process.argv[2] ?? 'cpu';

// TensorFlow is faster at these sizes without oneDNN.
process.env.TF_ENABLE_ONEDNN_OPTS ??= '0';
process.env.TF_CPP_MIN_LOG_LEVEL ??= '2';
export const tf = fromBench('@tensorflow/tfjs');
tf.enableProdMode();
try {
  fromBench(kind === 'cuda' ? '@tensorflow/tfjs-node-gpu' : '@tensorflow/tfjs-node');
} catch {
  console.log('The native back end of tfjs is not installed, so it runs in plain JavaScript.');
}

const device = nn.getDevice({ device: kind });
export const weights = new nn.Weights(device, { seed: 1 });

/** One random matrix, as each library holds it. */
export function matrix(rows, columns, bound = 1) {
  const ours = weights.create(`${weights.parameters.length}`, [rows, columns], bound);
  return [ours, tf.tensor2d(device.blockingStream.read([ours])[0], [rows, columns])];
}

/** Of so many sequences of one length. */
export const offsets = (count, length) => Int32Array.from({ length: count + 1 }, (_, i) => i * length);

async function time(work) {
  const result = await work();
  let [runs, start] = [0, performance.now()];
  for (; performance.now() - start < 300; runs++) await work();
  return [result, (performance.now() - start) / runs];
}

/** Times both in float32, up to reading the result, and checks that they agree. */
export async function compare(title, ours, theirs, open = (stream, options) => new nn.Pass(stream, options)) {
  const [actual, ourTime] = await time(async () => {
    const pass = open(device.stream, { precision: 'fp32' });
    const reading = pass.read(ours(pass));
    pass.close();
    return (await reading)[0];
  });
  const [expected, theirTime] = await time(() => tf.tidy(() => theirs().dataSync()));
  const largest = expected.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  assert.ok(
    actual.length === expected.length &&
      actual.every((value, i) => Math.abs(value - expected[i]) < 2e-3 * largest),
  );
  console.log(
    `${title}: ${ourTime.toFixed(2)} ms on ${device.name}, ${theirTime.toFixed(2)} ms in tfjs (${tf.getBackend()})`,
  );
}
