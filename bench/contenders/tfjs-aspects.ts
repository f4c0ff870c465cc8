import * as tf from '@tensorflow/tfjs';
import { aspectOf } from '../batching';
import { AcBiLstm, Batch, BiLstm, type LstmForm, matrix } from './tfjs-model';
import type { Work } from './tfjs-work';

const FARTHEST = 16;
const FADING = 10;

/** Bi-IAN's default form. What depends only on the places of the words is made beforehand, as the ids are. */
export const aspects: Work = (weights, { settings }) => {
  const form = settings.lstm as LstmForm;
  const sentences = new AcBiLstm(weights, form);
  const aspectLstm = new BiLstm(weights, form, 'aspect.lstm');
  const distanceVectors = matrix(weights, 'distances.weight');
  const [overSentence, overAspect] = ['sentence', 'aspect'].map((side) => {
    const [weight, bias] = ['weight', 'bias'].map((part) => matrix(weights, `${side}.interaction.${part}`));
    return (states: tf.Tensor, batch: Batch, other: tf.Tensor): tf.Tensor => {
      const queries = tf.matMul(other, weight, false, true);
      const sums = tf.sum(tf.mul(tf.reshape(states, [batch.steps, batch.texts, -1]), queries), 2);
      return batch.attend(tf.reshape(tf.tanh(tf.add(sums, bias)), [-1, 1]), states);
    };
  });

  return (examples) => {
    const [words, names] = [new Batch(examples), new Batch(examples.map(aspectOf))];
    const [ids, nameIds] = [words, names].map((batch) => tf.tensor1d(batch.ids, 'int32'));
    const distances = words.ids.map((_, row) => {
      const [step, { from = 0, to = 0 }] = [Math.floor(row / words.texts), examples[row % words.texts]];
      return step < from ? step - from : Math.max(step - to + 1, 0);
    });
    const column = (value: (distance: number) => number) =>
      tf.tensor(distances.map(value), [distances.length, 1]);
    const rows = tf.tensor1d(
      distances.map((d) => FARTHEST + Math.min(Math.max(d, -FARTHEST), FARTHEST)),
      'int32',
    );
    const nearness = column((d) => (d === 0 ? 0 : Math.exp(-Math.abs(d) / FADING)));
    const own = column((d) => Number(d === 0));
    return {
      run() {
        const features = sentences.convolve(tf.gather(sentences.embedding, ids), words);
        const states = sentences.bilstm.forward(tf.add(features, tf.gather(distanceVectors, rows)), words);
        const aspect = aspectLstm.forward(tf.gather(sentences.embedding, nameIds), names);
        const near = tf.mul(states, nearness);
        const parts = [
          overSentence(near, words, names.mean(aspect)),
          overAspect(aspect, names, words.mean(near)),
          sentences.pool(states, words),
          words.mean(states, own),
        ];
        return [tf.softmax(sentences.dense(tf.concat(parts, 1), 'output'))];
      },
    };
  };
};
