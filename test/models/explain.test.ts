import { beforeAll, expect, test } from 'vitest';
import { load, readDataset, train } from '../../src';
import { example, failure, toyRows } from '../support';

let model;
beforeAll(async () => {
  model = await load();
});

const strongest = ({ words }, sign = 1) => words.toSorted((a, b) => sign * (b.weight - a.weight))[0].text;

test('weights are signed toward the label, and the prediction is the usual one', async () => {
  const text = 'Great colour, but the lid broke and I returned it.';
  const { words, ...prediction } = await model.explain(text);
  expect(prediction).toEqual(await model.predict(text));
  expect(prediction.label).toBe('negative');
  const weightOf = (word) => words.find((each) => each.text === word).weight;
  expect(weightOf('returned')).toBeGreaterThan(0);
  expect(weightOf('Great')).toBeLessThan(0);
});

test.each([
  ['😀屏幕很好', ['😀', '屏幕', '很好']],
  ['ＧＯＯＤ  café, 5 stars!', ['ＧＯＯＤ', 'café', '5', 'stars']],
  ['iPhone 太差了', ['iPhone', '太', '差', '了']],
  ['', []],
])('offsets slice %j', async (text, expected) => {
  const { words } = await model.explain(text);
  expect(words.map(({ start, end }) => text.slice(start, end))).toEqual(expected);
  expect(words.map((word) => word.text)).toEqual(expected);
});

test('a text with no label has no weights', async () => {
  expect(await model.explain('ужасно')).toMatchObject({ label: null, words: [{ weight: 0 }] });
});

test('every word of a long text is weighed, in order', async () => {
  const filler = 'It arrived on Tuesday in a box. '.repeat(300);
  const explanation = await model.explain(`${filler}Terrible. ${filler}`);
  expect(explanation.words).toHaveLength(2 * 7 * 300 + 1);
  expect(explanation.words.every(({ start }, i, all) => i === 0 || start >= all[i - 1].end)).toBe(true);
  const heaviest = explanation.words.toSorted((a, b) => Math.abs(b.weight) - Math.abs(a.weight))[0];
  expect(heaviest.text).toBe('Terrible');
  expect(heaviest.weight > 0).toBe(explanation.label === 'negative');
});

test('deleting the strongest word costs the label far more than deleting the middle one', async () => {
  const falls = [0, 0];
  for (const { text } of await readDataset(example('kettles-test.csv'))) {
    const { label, confidence, words } = await model.explain(text);
    const chosen = [words.toSorted((a, b) => b.weight - a.weight)[0], words[words.length >> 1]];
    const after = await model.predict(chosen.map(({ start, end }) => text.slice(0, start) + text.slice(end)));
    for (const i of [0, 1]) falls[i] += confidence - after[i].probabilities[label];
  }
  expect(falls[0]).toBeGreaterThan(4 * Math.abs(falls[1]));
});

test('it works for a linear model of three classes, and closing waits for it', async () => {
  const { model: linear } = await train({ data: toyRows(['a', 'b', 'c']), arch: 'linear' });
  const explaining = linear.explain('the thing was gamma so');
  await linear.close();
  expect(strongest(await explaining)).toBe('gamma');
  await expect(linear.explain('a')).rejects.toEqual(failure('CLOSED', /closed/));
});

test('bad input and an abort are clear errors', async () => {
  await expect(model.explain(['a'])).rejects.toEqual(failure('INVALID_ARGUMENT', /text: expected a string/));
  await expect(model.explain('a', { signal: AbortSignal.abort() })).rejects.toEqual(
    failure('ABORTED', /aborted/),
  );
});

test('deleting a word does not join its neighbours, and a short queue is no obstacle', async () => {
  const { words } = await model.explain('not好good');
  expect(Math.abs(words[1].weight)).toBeLessThan(words[0].weight);
  const narrow = await load('en', { queueLimit: 10 });
  expect((await narrow.explain('good kettle. '.repeat(200))).words).toHaveLength(400);
});
