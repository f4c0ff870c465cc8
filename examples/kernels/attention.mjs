import { attention } from 'sentishift/nn';
import { compare, matrix, offsets, tf } from './beside.mjs';

const [TEXTS, STEPS, WIDTH] = [64, 128, 128];
const [[values, tfValues], [keys, tfKeys]] = [0, 1].map(() => matrix(TEXTS * STEPS, WIDTH));
const [context, tfContext] = matrix(1, WIDTH);

await compare(
  'Attention',
  (pass) => attention(pass, values, keys, context, pass.offsets(offsets(TEXTS, STEPS))),
  () => {
    const shares = tf.matMul(tfKeys.tanh(), tfContext, false, true).reshape([TEXTS, 1, STEPS]).softmax();
    return tf.matMul(shares, tfValues.reshape([TEXTS, STEPS, WIDTH]));
  },
);
