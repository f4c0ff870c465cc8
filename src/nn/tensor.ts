import { invalidArgument } from '../arguments.js';
import { type Arena, Resource } from '../runtime/arena.js';

export type Shape = readonly [rows: number, columns: number];

/** A matrix in JavaScript's memory, row by row. With `scales`, the values are int8 codes and each row has one. */
export interface Matrix {
  shape: Shape;
  values: Float32Array | Int8Array;
  scales?: Float32Array;
}

/** A float32 matrix on a device. A ragged batch is a tensor of `[tokens, width]` together with its offsets. */
export class Tensor extends Resource {
  readonly rows: number;
  readonly columns: number;

  /** Without values, it holds zeros. */
  constructor(arena: Arena, { shape, values, scales }: Pick<Matrix, 'shape'> & Partial<Matrix>) {
    if (!Array.isArray(shape) || shape.length !== 2) throw invalidArgument('shape', '[rows, columns]', shape);
    const [rows, columns] = shape;
    super(arena, (native) =>
      values === undefined ? native.allocate(rows, columns) : native.upload(rows, columns, values, scales),
    );
    this.rows = rows;
    this.columns = columns;
  }

  get shape(): Shape {
    return [this.rows, this.columns];
  }
}

/** A tensor that is learnt. */
export class Parameter extends Tensor {
  /** A frozen parameter gets no gradient, and no optimiser changes it. */
  frozen = false;
  /** Optimisers leave this many leading rows as they are: a table's old words, say, while its new ones learn. */
  frozenRows = 0;
}

/** Whole numbers on a device: token ids, offsets or class labels. */
export class Indices extends Resource {
  /** A copy, so that the caller may reuse its array. */
  readonly values: Int32Array;

  constructor(arena: Arena, values: Int32Array) {
    super(arena, (native) => native.indices(values));
    this.values = values.slice();
  }

  get count(): number {
    return this.values.length;
  }
}
