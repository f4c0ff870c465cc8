import { expect, test } from 'vitest';
import * as nn from '../../src/nn';
import { failure } from '../support';

const device = nn.getDevice();
const floats = (...values) => Float32Array.from(values);
const training = (work) => nn.Pass.run(device.blockingStream, { training: true, precision: 'fp32' }, work);
const valuesOf = (tensor) => [...device.blockingStream.read([tensor])[0]];

function parameter(shape, ...values) {
  return new nn.Weights(device, { values: new Map([['p', { shape, values: floats(...values) }]]) }).create(
    'p',
    shape,
    0,
  );
}

test('a tensor used twice gets the sum of its gradients', () => {
  training((pass) => {
    const x = pass.variable([1, 2], floats(1, 2));
    const y = nn.add(pass, nn.scale(pass, x, 3), x);
    pass.backward(y, pass.tensor([1, 2], floats(1, 10)));
    expect(valuesOf(y)).toEqual([4, 8]);
    expect(valuesOf(pass.gradient(x))).toEqual([4, 40]);
  });
});

test("an embedding's gradient covers the rows in use, over repeats and over calls", () => {
  const table = parameter([4, 1], 1, 2, 3, 4);
  const look = (pass, ...ids) => nn.embedding(pass, table, pass.indices(Int32Array.from(ids)));
  training((pass) => {
    pass.backward(look(pass, 3, 1, 3), pass.tensor([3, 1], floats(1, 10, 100)));
    expect([...pass.sparseGradient(table).rows.values]).toEqual([1, 3]);
    expect(valuesOf(pass.gradient(table))).toEqual([0, 10, 0, 101]);
  });
  training((pass) => {
    pass.backward(nn.add(pass, look(pass, 0, 1), look(pass, 1, 2)), pass.tensor([2, 1], floats(1, 10)));
    expect(valuesOf(pass.gradient(table))).toEqual([1, 11, 10, 0]);
  });
});

test('the caller may reuse an array of ids before the backward pass', () => {
  const table = parameter([2, 1], 1, 2);
  training((pass) => {
    const ids = Int32Array.of(0);
    const y = nn.embedding(pass, table, pass.indices(ids));
    ids[0] = 1;
    pass.backward(y);
    expect(valuesOf(pass.gradient(table))).toEqual([1, 0]);
  });
});

test('frozen rows stay as they are, decay and all, however often the table is used', () => {
  for (const uses of [1, 2]) {
    const table = parameter([3, 1], 1, 1, 1);
    table.frozenRows = 2;
    training((pass) => {
      const look = () => nn.embedding(pass, table, pass.indices(Int32Array.of(2, 0, 1)));
      pass.backward(uses === 1 ? look() : nn.add(pass, look(), look()), pass.tensor([3, 1], floats(1, 1, 1)));
      new nn.Sgd([{ parameters: [table], rate: 0.5, decay: 1 }]).step(pass);
    });
    expect(valuesOf(table)).toEqual([1, 1, 1 - 0.5 * (uses + 1)]);
  }
});

test('each group has its own rate, and a frozen parameter does not move', () => {
  const [fast, slow, frozen] = [0, 0, 0].map(() => parameter([1, 1], 1));
  frozen.frozen = true;
  const optimiser = new nn.Sgd([
    { parameters: [fast, frozen], rate: 0.5 },
    { parameters: [slow], rate: 0.125 },
  ]);
  training((pass) => {
    pass.backward(nn.add(pass, fast, nn.add(pass, slow, frozen)));
    expect(pass.gradient(frozen)).toBeUndefined();
    optimiser.step(pass);
  });
  expect([fast, slow, frozen].flatMap(valuesOf)).toEqual([0.5, 0.875, 1]);
});

test("dropout's gradient has its mask, and scoring has no dropout", () => {
  const ones = new Float32Array(1000).fill(1);
  training((pass) => {
    const x = pass.variable([10, 100], ones);
    const y = nn.dropout(pass, x, 0.5);
    pass.backward(y, pass.tensor([10, 100], ones));
    expect(new Set(valuesOf(y))).toEqual(new Set([0, 2]));
    expect(valuesOf(pass.gradient(x))).toEqual(valuesOf(y));
  });
  nn.Pass.run(device.blockingStream, {}, (pass) => {
    expect(valuesOf(nn.dropout(pass, pass.tensor([10, 100], ones), 0.5))).toEqual([...ones]);
  });
});

test('misuse names the operand, what was expected and what came', () => {
  training((pass) => {
    const x = pass.variable([1, 2], floats(1, 2));
    expect(() => nn.linear(pass, x, pass.tensor([4, 3]))).toThrow(
      failure('INVALID_ARGUMENT', /linear x: expected shape \[1, 3\], received \[1, 2\]/),
    );
    expect(() => nn.embedding(pass, x, pass.indices(Int32Array.of(1)))).toThrow(
      failure('INVALID_ARGUMENT', /values below 1/),
    );
    expect(() => pass.tensor([2, 2], floats(1))).toThrow(failure('INVALID_ARGUMENT', /Float32Array of 4/));
    const y = nn.scale(pass, x, 2);
    expect(() => pass.backward(y)).toThrow(failure('INVALID_ARGUMENT', /gradient: expected shape \[1, 2\]/));
    pass.backward(y, x);
    expect(() => pass.backward(y, x)).toThrow(failure('INVALID_ARGUMENT', /first backward call/));
  });
});

test('a closed pass gives its memory back, and refuses more work', () => {
  const before = device.native.bytesInUse();
  const pass = new nn.Pass(device.blockingStream);
  const stale = nn.scale(pass, pass.tensor([100, 100]), 2);
  expect(device.native.bytesInUse()).toBeGreaterThanOrEqual(before + 80_000);
  pass.close();
  expect(device.native.bytesInUse()).toBeLessThanOrEqual(before);
  expect(() => valuesOf(stale)).toThrow(failure('CLOSED', /closed/));
  expect(() => pass.tensor([1, 1])).toThrow(failure('CLOSED', /closed/));
});
