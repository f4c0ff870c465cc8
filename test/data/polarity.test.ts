import { expect, test } from 'vitest';
import { adapt, evaluate, load, train } from '../../src';
import { lineUp } from '../../src/data/polarity';
import { failure, TINY, toyRows } from '../support';

const TWO = ['negative', 'positive'];
const THREE = ['negative', 'neutral', 'positive'];
const lined = (labels, known) =>
  lineUp(
    'the rows',
    labels.split('|').map((label) => ({ text: 'a', label })),
    known,
  )
    .rows.map(({ label }) => label?.slice(0, 3) ?? '?')
    .join('|');

test.each([
  ['POS| neg |好评', TWO, 'pos|neg|pos'],
  ['1|0|1.0', TWO, 'pos|neg|pos'],
  ['-1|+1', TWO, 'neg|pos'],
  ['-1|0|1', THREE, 'neg|neu|pos'],
  ['1|2|3|4|5', TWO, 'neg|neg|?|pos|pos'],
  ['1|3|5.0', THREE, 'neg|neu|pos'],
  ['1 star|2 stars|★★★★☆', TWO, 'neg|neg|pos'],
  ['negative|positive|5', ['0', '1'], '0|1|1'],
  ['late|0|1', TWO, 'lat|0|1'],
  ['0|1|2', ['a', 'b'], '0|1|2'],
  ['1|2', ['1', '2', '5'], '1|2'],
])('%s against %j is read as %s', (labels, known, expected) => expect(lined(labels, known)).toBe(expected));

test.each([
  ['1', TWO],
  ['1|2', TWO],
  ['0|1|2', THREE],
  ['0|4', TWO],
  ['0|1', THREE],
  ['1|9', TWO],
])('%s against %j is ambiguous', (labels, known) =>
  expect(() => lined(labels, known)).toThrow(failure('INVALID_DATA', /more than one scale/)),
);

test('evaluate reads stars, and says how', async () => {
  const rows = [
    { text: 'awful', label: 1 },
    { text: 'it came', label: 3 },
    { text: 'lovely', label: 5 },
  ];
  expect(await evaluate(await load('en'), rows)).toMatchObject({
    count: 2,
    accuracy: 1,
    labelRules: ['In the rows, read 1 as negative, 3 as unlabelled, 5 as positive.'],
  });
});

test('adapt lines up a source of stars with a target of 0 and 1', async () => {
  const source = toyRows(['1', '5', '3']);
  const { model, report } = await adapt({
    source,
    target: toyRows(['0', '1'], ['delta', 'beta'], 60),
    ...TINY,
  });
  expect([model.labels, report.labelRules[0]]).toEqual([
    TWO,
    expect.stringContaining('source, read 1 as negative, 3 as unlabelled'),
  ]);
  expect(model.predictSync(['delta', 'beta']).map(({ label }) => label)).toEqual(TWO);
});

test('train merges spellings of one polarity, and otherwise keeps its labels', async () => {
  const labelsOf = async (data) => (await train({ data, ...TINY, epochs: 1 })).model.labels;
  expect(await labelsOf([...toyRows(['neg', 'pos']), ...toyRows(['0', '1'])])).toEqual(TWO);
  expect(await labelsOf(toyRows(['0', '1']))).toEqual(['0', '1']);
  expect(await labelsOf(toyRows(['1', '3', '5']))).toEqual(['1', '3', '5']);
});
