import * as tf from '@tensorflow/tfjs';
import { padIds } from '../batching';
import { type Example, REFERENCE_SIZE } from '../contract';
import type { Weights } from '../weights';

const { filters, hidden } = REFERENCE_SIZE;

/** `layers` is tf.layers.lstm. `ops` is written by hand, and `stacked` runs its two directions as one batched product. */
export const LSTM_FORMS = ['stacked', 'ops', 'layers'] as const;
export type LstmForm = (typeof LSTM_FORMS)[number];

/** A padded batch. Every row below is a (step, text) pair, in that order. */
export class Batch {
  readonly texts: number;
  readonly steps: number;
  readonly ids: number[];
  /** [rows, 1]: 1 for a token and 0 for padding. */
  readonly mask: tf.Tensor;
  readonly #mirroredRows: tf.Tensor;

  constructor(examples: Example[]) {
    const padded = padIds(examples, -1);
    this.texts = examples.length;
    this.steps = padded.length;
    this.ids = padded.flat().map((id) => Math.max(id, 0));
    this.mask = tf.tensor(
      padded.flat().map((id) => Number(id >= 0)),
      [this.ids.length, 1],
    );
    const rows = padded.flatMap((_, step) =>
      examples.map(({ ids }, text) => (step < ids.length ? ids.length - 1 - step : step) * this.texts + text),
    );
    this.#mirroredRows = tf.tensor1d(rows, 'int32');
  }

  /**
   * Reverses each text within its own length, so that the backward direction never reads padding.
   * This is its own gradient, which is cheaper than gather's and works on wasm too.
   */
  readonly mirror = tf.customGrad((values) => ({
    value: tf.gather(values as tf.Tensor, this.#mirroredRows),
    gradFunc: (gradient: tf.Tensor) => tf.gather(gradient, this.#mirroredRows),
  }));

  /** Each text's sum of its rows, times their shares. */
  weighted(shares: tf.Tensor, states: tf.Tensor): tf.Tensor {
    return tf.sum(tf.reshape(tf.mul(states, shares), [this.steps, this.texts, -1]), 0);
  }

  attend(scores: tf.Tensor, states: tf.Tensor): tf.Tensor {
    const masked = tf.reshape(tf.add(scores, tf.mul(tf.sub(this.mask, 1), 1e9)), [this.steps, this.texts]);
    return this.weighted(tf.reshape(tf.transpose(tf.softmax(tf.transpose(masked))), [-1, 1]), states);
  }

  mean(states: tf.Tensor, chosen = this.mask): tf.Tensor {
    return tf.div(this.weighted(chosen, states), tf.sum(tf.reshape(chosen, [this.steps, this.texts, 1]), 0));
  }
}

export function matrix(weights: Weights, name: string): tf.Tensor {
  // A copy, because the cpu back end adopts the array, and its sparse update writes in place.
  return tf.tensor(weights[name].values.slice(), weights[name].shape);
}

/** The states after each step, from the inputs' share of the gates. Leading axes are batch axes. */
function recur(steps: tf.Tensor[], recurrent: tf.Tensor): tf.Tensor[] {
  const axis = recurrent.rank - 1;
  let state = tf.zeros([...steps[0].shape.slice(0, axis), hidden]);
  let cell = state;
  return steps.map((step) => {
    const [input, forget, candidate, output] = tf.split(tf.add(step, tf.matMul(state, recurrent)), 4, axis);
    cell = tf.add(tf.mul(tf.sigmoid(forget), cell), tf.mul(tf.sigmoid(input), tf.tanh(candidate)));
    state = tf.mul(tf.sigmoid(output), tf.tanh(cell));
    return state;
  });
}

export class BiLstm {
  readonly variables: tf.Variable[];
  /** From [rows, F] to [rows, H], for the texts as they are and mirrored. */
  readonly #run: (inputs: tf.Tensor[], batch: Batch) => tf.Tensor[];

  constructor(weights: Weights, form: LstmForm, name = 'lstm') {
    const [inputs, recurrents] = ['input', 'recurrent'].map((part) =>
      tf.split(tf.transpose(matrix(weights, `${name}.${part}`)), 2, 1),
    );
    const biases = tf.split(tf.reshape(matrix(weights, `${name}.bias`), [-1]), 2);

    if (form === 'layers') {
      const layers = [0, 1].map((direction) => {
        const layer = tf.layers.lstm({
          units: hidden,
          returnSequences: true,
          recurrentActivation: 'sigmoid',
          // The default is orthogonal, which takes seconds to compute.
          recurrentInitializer: 'zeros',
          implementation: 2,
          weights: [inputs[direction], recurrents[direction], biases[direction]],
        });
        layer.apply(tf.input({ shape: [null, filters] }));
        return layer;
      });
      this.variables = layers.flatMap((layer) => layer.weights.map((weight) => weight.read() as tf.Variable));
      this.#run = (both, { steps, texts }) =>
        both.map((values, direction) => {
          const byText = tf.transpose(tf.reshape(values, [steps, texts, filters]), [1, 0, 2]);
          const states = layers[direction].apply(byText) as tf.Tensor;
          return tf.reshape(tf.transpose(states, [1, 0, 2]), [-1, hidden]);
        });
      return;
    }

    const [input, bias, recurrent] = [
      inputs,
      biases,
      form === 'stacked' ? [tf.stack(recurrents)] : recurrents,
    ].map((tensors) => tensors.map((tensor) => tf.variable(tensor)));
    this.variables = [...input, ...bias, ...recurrent];
    this.#run = (both, { steps, texts }) => {
      const gates = both.map((values, direction) =>
        tf.reshape(tf.add(tf.matMul(values, input[direction]), bias[direction]), [steps, texts, 4 * hidden]),
      );
      const states =
        form === 'stacked'
          ? tf.unstack(tf.stack(recur(tf.unstack(tf.stack(gates, 1)), recurrent[0]), 1))
          : gates.map((values, direction) => tf.stack(recur(tf.unstack(values), recurrent[direction])));
      return states.map((values) => tf.reshape(values, [-1, hidden]));
    };
  }

  /** From [rows, F] to [rows, 2H]. */
  forward(inputs: tf.Tensor, batch: Batch): tf.Tensor {
    const [forward, backward] = this.#run([inputs, batch.mirror(inputs)], batch);
    return tf.concat([forward, batch.mirror(backward)], 1);
  }
}

/** The model after its embedding, which stays off the tape because wasm has no gradient for a lookup. */
export class AcBiLstm {
  readonly embedding: tf.Variable;
  readonly variables: tf.Variable[];
  readonly bilstm: BiLstm;
  readonly #weights: Record<string, tf.Variable> = {};

  constructor(weights: Weights, form: LstmForm) {
    this.embedding = tf.variable(matrix(weights, 'embedding.weight'));
    this.bilstm = new BiLstm(weights, form);
    for (const name of Object.keys(weights).filter((each) =>
      /^(convolution|attention|output)\./.test(each),
    )) {
      const values = matrix(weights, name);
      this.#weights[name] = tf.variable(name.endsWith('.bias') ? values : tf.transpose(values));
    }
    this.variables = [...this.bilstm.variables, ...Object.values(this.#weights)];
  }

  dense(values: tf.Tensor, name: string): tf.Tensor {
    return tf.add(tf.matMul(values, this.#weights[`${name}.weight`]), this.#weights[`${name}.bias`]);
  }

  convolve(embedded: tf.Tensor, { steps, texts, mask }: Batch): tf.Tensor {
    const weights = this.#weights;
    // A product and a shifted sum, since wasm has no gradient for a convolution either.
    const [previous, current, next] = tf.split(tf.matMul(embedded, weights['convolution.weight']), 3, 1);
    const shifted = (values: tf.Tensor, start: number) =>
      tf.slice(
        tf.pad(values, [
          [texts, texts],
          [0, 0],
        ]),
        start,
        steps * texts,
      );
    const taps = tf.addN([shifted(previous, 0), current, shifted(tf.mul(next, mask), 2 * texts)]);
    return tf.relu(tf.add(taps, weights['convolution.bias']));
  }

  pool(states: tf.Tensor, batch: Batch): tf.Tensor {
    return batch.attend(
      tf.matMul(tf.tanh(this.dense(states, 'attention')), this.#weights['attention.context']),
      states,
    );
  }

  logits(embedded: tf.Tensor, batch: Batch): tf.Tensor {
    return this.dense(this.pool(this.bilstm.forward(this.convolve(embedded, batch), batch), batch), 'output');
  }
}
