import { biLstm } from 'sentishift/nn';
import { compare, matrix, offsets, tf } from './beside.mjs';

const [TEXTS, STEPS, WIDTH] = [24, 48, 128];
const [x, tfX] = matrix(TEXTS * STEPS, WIDTH);
const [[input, tfInput], [recurrent, tfRecurrent]] = [0, 1].map(() => matrix(8 * WIDTH, WIDTH, 0.1));
const [bias, tfBias] = matrix(1, 8 * WIDTH, 0.1);

// Both keep the gates in the order i, f, g, o. Ours has the two directions end to end.
const parts = [tfInput.transpose(), tfRecurrent.transpose(), tfBias.flatten()].map((both) =>
  tf.split(both, 2, both.rank - 1),
);
const layer = tf.layers.bidirectional({
  layer: tf.layers.lstm({
    units: WIDTH,
    returnSequences: true,
    recurrentActivation: 'sigmoid',
    recurrentInitializer: 'zeros',
  }),
  mergeMode: 'concat',
});
layer.apply(tf.input({ shape: [STEPS, WIDTH] }));
layer.setWeights([0, 1].flatMap((direction) => parts.map((both) => both[direction])));

await compare(
  'BiLSTM',
  (pass) => biLstm(pass, x, pass.offsets(offsets(TEXTS, STEPS)), { input, recurrent, bias }),
  () => layer.apply(tfX.reshape([TEXTS, STEPS, WIDTH])),
);
