// Differentiable operations. Each enqueues its kernel and returns at once; native/ops holds their contracts.
import type { Precision } from '../runtime/addon.js';
import { distinct } from '../runtime/ragged.js';
import { backward, withGradient } from './backward.js';
import type { Pass, Tokens } from './pass.js';
import { type Indices, Parameter, type Tensor } from './tensor.js';

/** For a gradient that its kernel can skip. */
function ifWanted(pass: Pass, tensor: Tensor | undefined): Tensor | undefined {
  return pass.wants(tensor) ? tensor : undefined;
}

/** `factor × x` */
export function scale(pass: Pass, x: Tensor, factor: number): Tensor {
  const y = pass.tensor(x.shape);
  pass.run('combine', { a: x, alpha: factor, beta: 0, y });
  return pass.record(y, [x], (dy) => pass.accumulate(x, { values: scale(pass, dy, factor) }));
}

export function repeatRow(pass: Pass, row: Tensor, count: number): Tensor {
  return embedding(pass, row, pass.indices(new Int32Array(count)));
}

export function add(pass: Pass, a: Tensor, b: Tensor): Tensor {
  const y = pass.tensor(a.shape);
  pass.run('combine', { a, b, alpha: 1, beta: 1, y });
  return pass.record(y, [a, b], (dy) => {
    pass.accumulate(a, { values: dy });
    pass.accumulate(b, { values: dy });
  });
}

function activate(pass: Pass, x: Tensor, squash: number): Tensor {
  const y = pass.tensor(x.shape);
  pass.run('activate', { x, squash, y });
  return pass.record(y, [x], (dy) => backward(pass, 'activateBackward', { y, dy, squash }, { x }));
}

export function relu(pass: Pass, x: Tensor): Tensor {
  return activate(pass, x, 0);
}

export function tanh(pass: Pass, x: Tensor): Tensor {
  return activate(pass, x, 1);
}

/** `count` adjacent columns. */
export function columns(pass: Pass, x: Tensor, from: number, count: number): Tensor {
  const y = pass.tensor([x.rows, count]);
  pass.run('copyColumns', { x, from, to: 0, count, y });
  return pass.record(y, [x], (dy) => {
    const dx = pass.tensor(x.shape);
    pass.run('copyColumns', { x: dy, from: 0, to: from, count, y: dx });
    pass.accumulate(x, { values: dx });
  });
}

/** Side by side. */
export function concatenate(pass: Pass, ...parts: Tensor[]): Tensor {
  const starts = parts.map((_, p) => parts.slice(0, p).reduce((sum, part) => sum + part.columns, 0));
  const y = pass.tensor([parts[0].rows, parts.reduce((sum, part) => sum + part.columns, 0)]);
  for (const [p, x] of parts.entries())
    pass.run('copyColumns', { x, from: 0, to: starts[p], count: x.columns, y });
  return pass.record(y, parts, (dy) => {
    for (const [p, x] of parts.entries()) {
      if (pass.wants(x)) pass.accumulate(x, { values: columns(pass, dy, starts[p], x.columns) });
    }
  });
}

/** Does nothing outside training. */
export function dropout(pass: Pass, x: Tensor, rate: number): Tensor {
  if (!pass.training || rate === 0) return x;
  const seed = pass.random.seed();
  const drop = (input: Tensor): Tensor => {
    const y = pass.tensor(input.shape);
    pass.run('dropout', { x: input, rate, seed, y });
    return y;
  };
  return pass.record(drop(x), [x], (dy) => pass.accumulate(x, { values: drop(dy) }));
}

/** `x weightᵀ + bias` */
export function linear(
  pass: Pass,
  x: Tensor,
  weight: Tensor,
  bias?: Tensor,
  precision: Precision = pass.precision,
): Tensor {
  const y = pass.tensor([x.rows, weight.rows]);
  pass.run('linear', { x, weight, bias, precision, y });
  return pass.record(y, [x, weight, bias], (dy) => {
    const inputs = { x: ifWanted(pass, x), weight: ifWanted(pass, weight), bias: ifWanted(pass, bias) };
    backward(pass, 'linearBackward', { x, weight, dy, precision }, inputs);
    pass.compare('linearSimilarity', { x, dy, precision }, { weight, bias });
  });
}

/** The table's rows at `ids`. A parameter's gradient covers only those rows. */
export function embedding(pass: Pass, table: Tensor, ids: Indices): Tensor {
  const y = pass.tensor([ids.count, table.columns]);
  pass.run('embedding', { table, ids, y });
  return pass.record(y, [table], (dy) => {
    pass.compare('embeddingSimilarity', { dy, ids }, { table });
    if (!pass.wants(table)) return;
    if (!(table instanceof Parameter))
      return pass.accumulate(table, { values: sumRows(pass, dy, ids, table.rows) });
    const { values: rows, places } = distinct(ids.values);
    pass.accumulate(table, {
      values: sumRows(pass, dy, pass.indices(places), rows.length),
      rows: pass.indices(rows),
    });
  });
}

/** A tensor of `rows` rows, in which row `r` is the sum of every `x[t]` with `ids[t] = r`. */
export function sumRows(pass: Pass, x: Tensor, ids: Indices, rows: number): Tensor {
  const y = pass.tensor([rows, x.columns]);
  pass.run('embeddingBackward', { dy: x, ids, dtable: y });
  return pass.record(y, [x], (dy) => pass.accumulate(x, { values: embedding(pass, dy, ids) }));
}

/**
 * Convolution and ReLU along each sequence, with zeros past its edges. A row of `taps` is one word's vector times
 * the kernel at each of its positions, and `ids` says which row each token is.
 */
export function convolution(pass: Pass, taps: Tensor, bias: Tensor, { ids, offsets }: Tokens): Tensor {
  const y = pass.tensor([ids.count, bias.columns]);
  pass.run('convolution', { taps, bias, ids, offsets, y });
  return pass.record(y, [taps, bias], (dy) => {
    const { dtaps } = backward(pass, 'convolutionBackward', { y, dy, ids, offsets }, { taps, bias });
    if (pass.samples === undefined) return;
    // Every token reads exactly one middle tap, as it reads the bias.
    const middle = columns(pass, dtaps, (taps.columns - bias.columns) / 2, bias.columns);
    pass.compare('linearSimilarity', { x: middle, dy: middle, precision: 'fp32' }, { bias });
  });
}

export interface LstmWeights {
  /** `[8 × hidden, inputs]`: gates i, f, g, o of the forward direction, then of the backward one. */
  input: Tensor;
  /** `[8 × hidden, hidden]` */
  recurrent: Tensor;
  /** `[1, 8 × hidden]` */
  bias: Tensor;
}

/** A whole bidirectional LSTM over a ragged batch: `[tokens, inputs]` to `[tokens, 2 × hidden]`. */
export function biLstm(
  pass: Pass,
  x: Tensor,
  offsets: Indices,
  { input, recurrent, bias }: LstmWeights,
): Tensor {
  const hidden = recurrent.columns;
  const y = pass.tensor([x.rows, 2 * hidden]);
  const saved = pass.tracks(x, input, recurrent, bias) ? pass.tensor([x.rows, 10 * hidden]) : undefined;
  const operands = { x, offsets, input, recurrent, bias, precision: pass.precision, y, saved };
  pass.run('biLstm', operands);
  return pass.record(y, [x, input, recurrent, bias], (dy) => {
    const parameters = { input, recurrent, bias };
    const wanted = Object.values(parameters).some((each) => pass.wants(each)) ? parameters : {};
    backward(pass, 'biLstmBackward', { ...operands, dy }, { x: ifWanted(pass, x), ...wanted });
    pass.compare('biLstmSimilarity', { x, y, dy, saved, precision: pass.precision }, parameters);
  });
}

function pool(
  pass: Pass,
  inputs: Record<'values' | 'keys' | 'context', Tensor> & { bias?: Tensor },
  offsets: Indices,
): Tensor {
  const y = pass.tensor([offsets.count - 1, inputs.values.columns]);
  const weights = pass.tensor([inputs.values.rows, 1]);
  const operands = { ...inputs, offsets, precision: pass.precision, y, weights };
  pass.run('attention', operands);
  return pass.record(y, Object.values(inputs), (dy) =>
    backward(pass, 'attentionBackward', { ...operands, dy }, inputs),
  );
}

/** One row a sequence: its values, weighted by the softmax of `tanh(keys) · context`. The context may have a row for each. */
export function attention(
  pass: Pass,
  values: Tensor,
  keys: Tensor,
  context: Tensor,
  offsets: Indices,
): Tensor {
  return pool(pass, { values, keys, context }, offsets);
}

/** One row a sequence: its states, weighted by the softmax of `tanh(state · query + bias)`. Each sequence has a query. */
export function interactiveAttention(
  pass: Pass,
  states: Tensor,
  queries: Tensor,
  bias: Tensor,
  offsets: Indices,
): Tensor {
  return pool(pass, { values: states, keys: states, context: queries, bias }, offsets);
}

/** One row a sequence: the mean of its rows, which is attention with equal scores. */
export function meanPool(pass: Pass, values: Tensor, offsets: Indices): Tensor {
  return attention(pass, values, pass.tensor([values.rows, 1]), pass.tensor([1, 1]), offsets);
}

/** Each row's probabilities. It has no gradient: train with `crossEntropy`. */
export function softmax(pass: Pass, logits: Tensor): Tensor {
  const y = pass.tensor(logits.shape);
  pass.run('softmax', { logits, y });
  return y;
}

/** The mean over rows of `−log softmax(logits)[label]`. */
export function crossEntropy(pass: Pass, logits: Tensor, labels: Indices): Tensor {
  const loss = pass.tensor([1, 1]);
  pass.run('crossEntropy', { logits, labels, loss });
  return pass.record(loss, [logits], (dloss) =>
    backward(pass, 'crossEntropyBackward', { logits, labels, dloss }, { logits }),
  );
}

/** As `crossEntropy`, where a row of `targets` is a soft label times a weight. `hinge` gives a linear SVM's loss. */
export function softLoss(pass: Pass, logits: Tensor, targets: Tensor, hinge = false): Tensor {
  const [loss, gradient] = [pass.tensor([1, 1]), pass.tensor(logits.shape)];
  pass.run('softLoss', { logits, targets, hinge: Number(hinge), loss, gradient });
  return withGradient(pass, loss, logits, gradient);
}

/** Adds up the squares of all the tensors' values. It has no gradient. */
export function squaredNorm(pass: Pass, tensors: readonly Tensor[]): Tensor {
  const total = pass.tensor([1, 1]);
  for (const x of tensors) pass.run('squaredNorm', { x, total });
  return total;
}
