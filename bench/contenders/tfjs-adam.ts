import * as tf from '@tensorflow/tfjs';
import { ADAM } from '../contract';

/** Adam on only those rows of a table that a batch reads. tfjs's own optimiser is always dense. */
export class SparseAdam {
  readonly variables: tf.Variable[];
  #steps = 0;

  constructor(readonly table: tf.Variable) {
    this.variables = [0, 1].map(() => tf.variable(tf.zerosLike(table)));
  }

  /** `rows` are distinct, and `gradient` has one row for each. */
  step(rows: tf.Tensor, gradient: tf.Tensor): void {
    const { rate, beta1, beta2, epsilon } = ADAM;
    const indices = tf.reshape(rows, [-1, 1]);
    const update = (variable: tf.Variable, change: (old: tf.Tensor) => tf.Tensor) => {
      const changed = change(tf.gather(variable, rows));
      variable.assign(tf.tensorScatterUpdate(variable, indices, changed));
      return changed;
    };
    this.#steps++;
    const average = (variable: tf.Variable, beta: number, values: tf.Tensor) =>
      tf.div(
        update(variable, (old) => tf.add(tf.mul(old, beta), tf.mul(values, 1 - beta))),
        1 - beta ** this.#steps,
      );
    const mean = average(this.variables[0], beta1, gradient);
    const square = average(this.variables[1], beta2, tf.square(gradient));
    update(this.table, (old) => tf.sub(old, tf.div(tf.mul(mean, rate), tf.add(tf.sqrt(square), epsilon))));
  }
}
