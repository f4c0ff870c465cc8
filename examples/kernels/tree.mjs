import { tree } from 'sentishift/nn';
import { compare, matrix, tf } from './beside.mjs';

// 64 balanced trees of 16 leaves, listed level by level. A leaf names itself twice.
const [LEVELS, WIDTH] = [[1024, 512, 256, 128, 64], 128];
const NODES = LEVELS.reduce((a, b) => a + b);
const children = new Int32Array(2 * NODES).map((_, i) => (i < 2 * LEVELS[0] ? i >> 1 : i - 2 * LEVELS[0]));
const [x, tfX] = matrix(NODES, WIDTH);
const [[left, tfLeft], [right, tfRight]] = [0, 1].map(() => matrix(WIDTH, WIDTH, 0.1));
const both = tf.concat([tfLeft, tfRight], 1).transpose();

await compare(
  'Tree composition',
  (pass) => tree(pass, x, pass.indices(children), { left, right }),
  () => {
    const [leaves, ...above] = tf.split(tfX, LEVELS);
    const states = [leaves.tanh()];
    for (const own of above)
      states.push(
        states
          .at(-1)
          .reshape([-1, 2 * WIDTH])
          .matMul(both)
          .add(own)
          .tanh(),
      );
    return tf.concat(states);
  },
);
