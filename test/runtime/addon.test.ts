import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SentishiftError } from '../../src';
import { addon } from '../../src/runtime/addon';
import { failure } from '../support';

function open(memoryLimit = 2 ** 26) {
  const instructionSet = addon().instructionSets()[0].name;
  return new (addon().Device)({ instructionSet, threads: 2, memoryLimit }, SentishiftError);
}

function detached() {
  const array = new Float32Array(4);
  structuredClone(array.buffer, { transfer: [array.buffer] });
  return array;
}

const junk = fc.oneof(
  fc.anything({ withBigInt: true, withTypedArray: true, withSparseArray: true, maxDepth: 1 }),
  fc.constantFrom(
    0,
    1,
    2,
    -1,
    2 ** 31 - 1,
    2 ** 31,
    2 ** 53,
    NaN,
    'fp32',
    Symbol(),
    detached(),
    new Float32Array(4),
    ['a'],
  ),
);

test('no argument to any method crashes the process', async () => {
  const device = open();
  const handles = () => [
    device.stream(true),
    device.stream(false),
    device.allocate(2, 2),
    device.indices(Int32Array.of(0, 2)),
    device.vocabulary('a\nb'),
  ];
  const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(device)).filter(
    (name) => name !== 'constructor',
  );
  const argument = fc.oneof(
    junk,
    fc.nat(4).map((slot) => ({ slot })),
    fc.nat(4).map((slot) => ({ slots: [slot] })),
  );
  const property = fc.asyncProperty(
    fc.constantFrom(...methods),
    fc.array(argument, { maxLength: 4 }),
    async (method, args) => {
      const live = handles();
      try {
        await device[method](
          ...args.map((arg) => live[arg?.slot] ?? arg?.slots?.map((slot) => live[slot]) ?? arg),
        );
      } catch (error) {
        expect(error).toBeInstanceOf(SentishiftError);
      }
      device.free(live);
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 4000 });
});

test('no argument to the module crashes the process', () => {
  const { Device, tokenize, exercise } = addon();
  fc.assert(
    fc.property(junk, junk, (a, b) => {
      expect(() => new Device(a, b)).toThrow();
      expect(() => new Device(a, SentishiftError)).toThrow(SentishiftError);
      expect(() => Device.prototype.allocate.call(a, 1, 1)).toThrow();
      expect(() => exercise(a, b, 1)).toThrow();
      if (typeof a !== 'string') expect(() => tokenize(a)).toThrow();
    }),
    { seed: 3 },
  );
});

const OPERATIONS =
  `uniform combine dropout linear linearBackward embedding embeddingBackward convolution convolutionBackward
  foldedConvolution biLstm biLstmBackward attention attentionBackward softmax crossEntropy crossEntropyBackward
  squaredNorm sgd adam skipGram`.split(/\s+/);

test.each(OPERATIONS)('%s with any operands either runs or is refused', (name) => {
  const device = open();
  const stream = device.stream(true);
  const shapes = [0, 1, 2, 8].flatMap((rows) => [1, 2, 8, 10].map((columns) => [rows, columns]));
  const tensors = shapes.map(([rows, columns]) =>
    device.upload(rows, columns, new Float32Array(rows * columns).fill(rows === 2 ? NaN : -1e30)),
  );
  const indices = [[], [0], [0, 1], [0, 0, 1], [1, 0], [0, 2], [7]].map((values) =>
    device.indices(Int32Array.from(values)),
  );
  const numbers = [0, 0.5, 1, -1];
  const choices = (key) => {
    if (/^(ids|offsets|rows|labels)$/.test(key)) return indices;
    if (key === 'precision') return ['fp32', 'bf16', 'int8'];
    return /^(low|high|seed|alpha|beta\d?|rate|decay|clipNorm|momentum|epsilon|step|window|negatives|subsample)$/.test(
      key,
    )
      ? numbers
      : tensors;
  };
  // A walk that redraws the operand named in each refusal reaches valid, and often aliased, combinations.
  const draws = fc.sample(fc.nat(), { seed: 4, numRuns: 5000 });
  let drawn = 0;
  const draw = (list) => list[draws[drawn++ % draws.length] % list.length];
  const chosen = {};
  const operands = new Proxy(chosen, { get: (_, key) => (chosen[key] ??= draw(choices(key))) });
  let runs = 0;
  for (let attempt = 0; attempt < 2000; attempt++) {
    let culprit;
    try {
      device.run(stream, name, operands);
      device.read(stream, []);
      runs++;
    } catch (error) {
      expect(error.code).toBe('INVALID_ARGUMENT');
      culprit = error.message.match(/^\w+ (\w+):/)[1];
    }
    delete chosen[culprit in chosen && attempt % 20 !== 0 ? culprit : draw(Object.keys(chosen))];
  }
  expect(runs).toBeGreaterThan(0);
});

test("a freed handle, or another device's, is refused", () => {
  const [device, other] = [open(), open()];
  const stream = device.stream(true);
  const freed = device.allocate(1, 1);
  device.free([freed]);
  for (const handle of [freed, other.allocate(1, 1), stream]) {
    expect(() => device.read(stream, [handle])).toThrow(failure('INVALID_ARGUMENT', /open object/));
  }
});

test('freeing does not race with work in flight', async () => {
  const device = open();
  const stream = device.stream(false);
  const y = device.allocate(1000, 1000);
  device.run(stream, 'uniform', { low: 3, high: 3, seed: 0, y });
  const reading = device.read(stream, [y]);
  device.free([y, stream]);
  expect(new Set((await reading)[0])).toEqual(new Set([3]));
  expect(device.bytesInUse()).toBe(0);
});

test('running out of memory is an error, and the stream works afterwards', async () => {
  const device = open(2 ** 20);
  const stream = device.stream(false);
  device.run(stream, 'uniform', { low: 0, high: 1, seed: 0, y: device.allocate(1000, 1000) });
  await expect(device.read(stream, [])).rejects.toEqual(failure('OUT_OF_MEMORY', /not enough memory/));
  expect(await device.read(stream, [device.allocate(1, 2)])).toEqual([new Float32Array(2)]);
});
