import { add, linear, meanPool, repeatRow, scale } from '../nn/operations.js';
import { Pass } from '../nn/pass.js';
import type { Job } from './job.js';

const ITERATIONS = 40;

const dot = (a: Float32Array, b: Float32Array): number => a.reduce((sum, value, i) => sum + value * b[i], 0);

function unit(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((value) => value / length);
}

/** Gram and Schmidt's. */
function orthonormal(values: Float32Array, width: number): Float32Array[] {
  const axes: Float32Array[] = [];
  for (let start = 0; start < values.length; start += width) {
    const own = values.subarray(start, start + width);
    const apart = axes.reduce((rest, axis) => {
      const along = dot(axis, rest);
      return rest.map((value, k) => value - along * axis[k]);
    }, own);
    axes.push(unit(apart));
  }
  return axes;
}

/** Each vector's first principal components, by orthogonal iteration. */
export async function principalComponents(
  job: Job,
  vectors: readonly Float32Array[],
  count: number,
): Promise<Float32Array[]> {
  const pass = new Pass(job.stream, { precision: 'fp32' });
  try {
    const all = pass.rows(vectors);
    const mean = meanPool(pass, all, pass.offsets(Int32Array.of(0, all.rows)));
    const x = add(pass, all, repeatRow(pass, scale(pass, mean, -1), all.rows));
    let axes = pass.rows(Array.from({ length: count }, () => vectors[0].map(() => job.random.unit() - 0.5)));
    for (let i = 0; i < ITERATIONS; i++) {
      // The kernel for a weight's gradient is the product `dyᵀ × x`.
      const dweight = pass.tensor(axes.shape);
      pass.run('linearBackward', { x, weight: axes, dy: linear(pass, x, axes), precision: 'fp32', dweight });
      const [values] = await pass.read(dweight);
      axes = pass.rows(orthonormal(values, x.columns));
    }
    const [places] = await pass.read(linear(pass, x, axes));
    return vectors.map((_, row) => places.subarray(count * row, count * (row + 1)));
  } finally {
    pass.close();
  }
}
