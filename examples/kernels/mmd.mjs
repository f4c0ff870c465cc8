import { mmd } from 'sentishift/nn';
import { compare, matrix, tf } from './beside.mjs';

const [ROWS, WIDTH, BANDWIDTH] = [512, 128, 80];
const [x, tfX] = matrix(2 * ROWS, WIDTH);
const shares = tf.concat([1, -1].map((sign) => tf.fill([ROWS, 1], sign / ROWS)));

await compare(
  'MMD',
  (pass) => mmd(pass, x, { firstRows: ROWS, bandwidth: BANDWIDTH }),
  () => {
    const squares = tfX.square().sum(1, true);
    const distances = squares.add(squares.transpose()).sub(tf.matMul(tfX, tfX, false, true).mul(2));
    const kernel = tf.addN([0.25, 0.5, 1, 2, 4].map((scale) => distances.div(-scale * BANDWIDTH).exp()));
    return kernel.matMul(shares).mul(shares).sum().div(5);
  },
);
