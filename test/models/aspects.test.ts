import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { load } from '../../src';
import { failure } from '../support';

let model;
beforeAll(async () => {
  model = await load();
});

const brief = (results) => results.map(({ aspect, start, label }) => [aspect, start, label]);

test('two aspects of one sentence are found, and differ', async () => {
  expect(brief(await model.predictAspects('The food was dull but the service was lovely'))).toEqual([
    ['food', 4, 'negative'],
    ['service', 26, 'positive'],
  ]);
});

test.each(['', '📦🧑🏽‍🔧 ', '屏幕很好。😀 '])(
  'a repeated aspect gets one result a mention, after %j',
  async (before) => {
    const text = `${before}old screen dim, new Screen bright`;
    const expected = [
      ['screen', before.length + 4, 'negative'],
      ['Screen', before.length + 20, 'positive'],
    ];
    const results = await model.predictAspects(text, ['screen']);
    expect(brief(results)).toEqual(expected);
    expect(await model.predictAspects(text, results.toReversed())).toEqual(results);
    const found = await model.predictAspects(`${before}The staff were rude.`);
    expect(brief(found.slice(-1))).toEqual([['staff', before.length + 4, 'negative']]);
  },
);

test('an aspect that the text lacks comes last, and says so', async () => {
  const results = await model.predictAspects('A slow start, and a poor  battery life', [
    'art',
    'Battery Life',
    'battery life',
  ]);
  expect(results).toMatchObject([
    { aspect: 'battery life', found: true, start: 26, end: 38, label: 'negative' },
    { aspect: 'art', found: false, start: null, end: null, label: null, confidence: 0 },
  ]);
});

test('Chinese aspects are placed, though the bundled model cannot judge them', async () => {
  expect(await model.predictAspects('😀屏幕很好，屏幕', ['屏幕'])).toMatchObject([
    { start: 2, end: 4, label: null },
    { start: 7, end: 9, label: null },
  ]);
  expect(await model.predictAspects(['ужасно', '', '...'])).toEqual([[], [], []]);
});

test('a mention is judged by its own sentence, unless that is only its name', async () => {
  const [alone] = await model.predictAspects('The keyboard is superb.', ['keyboard']);
  const text = `${'Awful, awful. '.repeat(5000)}The keyboard is superb. ${'Never again! '.repeat(5000)}`;
  expect((await model.predictAspects(text, ['keyboard']))[0].probabilities).toEqual(alone.probabilities);
  const asked = await model.predictAspects(['The battery? Awful.', 'The battery? Excellent.'], ['battery']);
  expect(asked.flat().map(({ label }) => label)).toEqual(['negative', 'positive']);
});

test('a result does not depend on its batch, and its offsets slice the text', () => {
  const pieces = [
    'the lid',
    ' ',
    'food',
    ' is great',
    '. ',
    '😀',
    '屏幕',
    '\f',
    '\n\n',
    'İ',
    '\ud83d',
    ', bad service',
    '__proto__',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''));
  return fc.assert(
    fc.asyncProperty(
      fc.array(text, { maxLength: 8 }),
      fc.constantFrom(undefined, ['food', '__proto__']),
      async (texts, aspects) => {
        const together = await model.predictAspects(texts, aspects);
        for (const [t, results] of together.entries()) {
          expect(await model.predictAspects(texts[t], aspects)).toEqual(results);
          for (const { aspect, start, end } of results.filter(({ found }) => found))
            expect(texts[t].slice(start, end)).toBe(aspect);
        }
      },
    ),
    { seed: 1, numRuns: 40 },
  );
});

test.each([
  [['text', 'food'], /^aspects: expected an array/],
  [['text', ['']], /^aspects\[0\]/],
  [['text', [{ start: 2, end: 9 }]], /^aspects\[0\].*within the text's 4/],
  [[[{ text: 'a', aspects: [7] }]], /^texts\[0\]\.aspects\[0\]/],
  [[[null]], /^texts\[0\]: expected a string/],
  [[7], /^text: expected a string/],
])('%j is refused', (args, message) =>
  expect(model.predictAspects(...args)).rejects.toEqual(failure('INVALID_ARGUMENT', message)),
);

test('each kind of model refuses the work of the other', async () => {
  await expect((await load('zh')).predictAspects('屏幕')).rejects.toEqual(
    failure('INVALID_ARGUMENT', /judges whole texts/),
  );
  const aspects = await load('en-aspects');
  for (const call of ['predict', 'explain'])
    await expect(aspects[call]('fine')).rejects.toEqual(failure('INVALID_ARGUMENT', /predictAspects/));
});

test('closing waits for a first call, and a signal stops one', async () => {
  const own = await load('en');
  const stop = new AbortController();
  const stopped = own.predictAspects('Great food', undefined, { signal: stop.signal });
  stop.abort();
  const results = own.predictAspects('Great food');
  const closed = own.close();
  await expect(stopped).rejects.toEqual(failure('ABORTED', /./));
  expect(brief(await results)).toEqual([['food', 6, 'positive']]);
  await closed;
  await expect(own.predictAspects('Great food')).rejects.toEqual(failure('CLOSED', /closed/));
});

test.each([
  'The screen (approx. 15 in.) is awful',
  'The screen, keys, etc. were awful',
  'The screen... awful',
])('no sentence ends inside %j', async (text) =>
  expect((await model.predictAspects(text, ['screen']))[0].label).toBe('negative'),
);
