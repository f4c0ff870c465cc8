import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { evaluate, load, readDataset } from '../../src';
import { example, ROOT } from '../support';

let model;
beforeAll(async () => {
  model = await load();
});

test.each([
  ['good', 'positive'],
  ["wasn't good", 'negative'],
  ['wasn’t good', 'negative'],
  ['disappoints', 'negative'],
  ['never disappoints', 'positive'],
  // The model's written training phrases have none of these three verdicts.
  ['not excellent', 'negative'],
  ['not terrible', 'positive'],
  ['never enjoyable', 'negative'],
  ['The pasta was mushy and the waiter ignored us.', 'negative'],
  ['#awful', 'negative'],
  ['AWFUL!!!!!', 'negative'],
  ['ＡＷＦＵＬ', 'negative'],
  ['late😡😡', 'negative'],
  ['👍🏽', 'positive'],
  ['👎', 'negative'],
  ['The constructor did a wonderful job', 'positive'],
  ['__proto__ is terrible', 'negative'],
  ['好', 'positive'],
  ['不好', 'negative'],
  ['不错', 'positive'],
  ['太差了！！！', 'negative'],
  ['好评👍', 'positive'],
  ['😀屏幕很好', 'positive'],
])('%s is %s', (text, label) => expect(model.predictSync(text).label).toBe(label));

test.each(['', '  \n', 'ужасно', 'ужасно!!! 5', '...', '\ud83d'])('%j has nothing to judge', (text) => {
  expect(model.predictSync(text)).toEqual({
    label: null,
    confidence: 0,
    probabilities: { negative: 0.5, positive: 0.5 },
  });
});

// The written training phrases have none of these.
test.each(['The sofa is green.', 'The meeting is at noon.', '他在图书馆看书。', '会议下午三点开始'])(
  '%s gets low confidence',
  (text) => {
    expect(model.predictSync(text).confidence).toBeLessThan(0.75);
  },
);

test('a verdict in the last sentence of a long text counts', () => {
  const filler = 'The box has a lid and a handle. It arrived on Tuesday. I put it on the table. '.repeat(60);
  expect(model.predictSync(`${filler} It is wonderful, I love it and highly recommend it.`).label).toBe(
    'positive',
  );
  expect(model.predictSync(`${filler} It is terrible, a complete waste of money.`).label).toBe('negative');
});

test('it reads most of the example reviews rightly', async () => {
  expect((await evaluate(model, await readDataset(example('books.csv')))).accuracy).toBeGreaterThan(0.8);
});

test('the weights keep to their budget', () => {
  const megabytes = (name) => statSync(join(ROOT, 'models', name)).size / 1e6;
  expect(megabytes('en.safetensors')).toBeLessThan(10.5);
  expect(megabytes('zh.safetensors')).toBeLessThan(4);
  expect(readdirSync(join(ROOT, 'models')).reduce((sum, name) => sum + megabytes(name), 0)).toBeLessThan(24);
});
