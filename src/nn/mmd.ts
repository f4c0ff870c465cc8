import { invalidArgument } from '../arguments.js';
import { withGradient } from './backward.js';
import { linear, meanPool, repeatRow, scale, squaredNorm } from './operations.js';
import type { Pass } from './pass.js';
import type { Tensor } from './tensor.js';

export interface MmdOptions {
  /** `x` holds this many rows of the first set, and then the second set. */
  firstRows: number;
  /** Each row's class, from 0. The result is then the sum over the classes that both sets have. */
  classes?: ArrayLike<number>;
  /** By default the mean squared distance between rows, through which no gradient flows. */
  bandwidth?: number;
}

/** Column `c` of `shares` has `1/n` for the rows of one set and `−1/m` for those of another. One value for each. */
export function discrepancies(
  pass: Pass,
  x: Tensor,
  shares: Tensor,
  bandwidth?: number,
  gradient?: Tensor,
): Tensor {
  const centred = pass.tensor(x.shape);
  const mean = meanPool(pass, x, pass.indices(Int32Array.of(0, x.rows)));
  pass.run('combine', {
    a: x,
    b: repeatRow(pass, mean, x.rows),
    alpha: 1,
    beta: -1,
    y: centred,
  });
  const width =
    bandwidth === undefined
      ? scale(pass, squaredNorm(pass, [centred]), 2 / Math.max(x.rows - 1, 1))
      : pass.tensor([1, 1], Float32Array.of(bandwidth));
  const values = pass.tensor([1, shares.columns]);
  const precision = pass.stream.device.trainingPrecision(pass.precision);
  pass.run('mmd', { x: centred, shares, bandwidth: width, precision, values, gradient });
  return values;
}

/** The squared maximum mean discrepancy between two sets of rows, under the mean of five Gaussian kernels. */
export function mmd(pass: Pass, x: Tensor, { firstRows, classes, bandwidth }: MmdOptions): Tensor {
  if (!Number.isInteger(firstRows) || firstRows < 0 || firstRows > x.rows) {
    throw invalidArgument('firstRows', `a whole number from 0 to ${x.rows}`, firstRows);
  }
  const classOf = Array.from(classes ?? new Int32Array(x.rows));
  if (classOf.length !== x.rows || classOf.some((c) => !Number.isInteger(c) || c < 0)) {
    throw invalidArgument('classes', `${x.rows} whole numbers from 0`, classes);
  }
  const count = classOf.reduce((most, c) => Math.max(most, c + 1), 1);
  const sizes = [new Int32Array(count), new Int32Array(count)];
  for (const [row, c] of classOf.entries()) sizes[row < firstRows ? 0 : 1][c]++;
  const shares = new Float32Array(x.rows * count);
  for (const [row, c] of classOf.entries()) {
    if (sizes[0][c] > 0 && sizes[1][c] > 0)
      shares[row * count + c] = row < firstRows ? 1 / sizes[0][c] : -1 / sizes[1][c];
  }

  const gradient = pass.wants(x) ? pass.tensor(x.shape) : undefined;
  const values = discrepancies(pass, x, pass.tensor([x.rows, count], shares), bandwidth, gradient);
  const total = linear(
    pass,
    values,
    pass.tensor([1, count], new Float32Array(count).fill(1)),
    undefined,
    'fp32',
  );
  return withGradient(pass, total, x, gradient);
}
