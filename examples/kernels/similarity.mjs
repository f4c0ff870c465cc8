import { crossEntropy, linear, SimilarityPass } from 'sentishift/nn';
import { compare, matrix, tf } from './beside.mjs';

// For each row, the dot product of its own gradient with a direction.
const [ROWS, WIDTH, CLASSES] = [2000, 768, 2];
const [x, tfX] = matrix(ROWS, WIDTH);
const [[weight, tfWeight], [direction, tfDirection]] = [0, 1].map(() => matrix(CLASSES, WIDTH, 0.1));
const labels = new Int32Array(ROWS).map((_, row) => row % CLASSES);
const targets = tf.oneHot(tf.tensor1d(labels, 'int32'), CLASSES);
x.frozen = true;

await compare(
  'Gradient similarity',
  (pass) => {
    const mean = crossEntropy(pass, linear(pass, x, weight), pass.indices(labels));
    pass.backward(mean, pass.tensor([1, 1], Float32Array.of(ROWS)));
    return pass.dots;
  },
  () => {
    const errors = tf.matMul(tfX, tfWeight, false, true).softmax().sub(targets);
    return errors.mul(tf.matMul(tfX, tfDirection, false, true)).sum(1);
  },
  (stream, options) => new SimilarityPass(stream, ROWS, new Map([[weight, direction]]), options),
);
