import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { adapt, evaluate, load, train } from '../../src';
import { Random } from '../../src/nn';
import { aspectRows } from '../../src/training/aspects/rows';
import { split } from '../../src/training/rows';
import { contrasts, PARTS, SMALL, VERDICTS } from '../aspect-rows';
import { failure, scratch, tinyEncoder, toyRows } from '../support';

const path = scratch();
const data = contrasts(PARTS, VERDICTS);
const TWICE = 'the lid is beta but the lid is alpha';
const labelsOf = async (model, ...args) => (await model.predictAspects(...args)).map(({ label }) => label);

let model;
beforeAll(async () => {
  ({ model } = await train({ data, ...SMALL }));
});

test('rows with aspects train Bi-IAN, which tells two mentions apart and finds them', async () => {
  expect(model.architecture).toBe('bi-ian');
  expect(await labelsOf(model, TWICE)).toEqual(['positive', 'negative']);
  expect(await evaluate(model, data)).toMatchObject({ accuracy: 1, extraction: { count: 240, f1: 1 } });
});

test.each(['plain', 'ian', 'bilstm'])('the form %s learns, and cannot tell them apart', async (form) => {
  const { model } = await train({ data, ...SMALL, form });
  const [first, second] = await model.predictAspects(TWICE, ['lid']);
  expect(first.probabilities).toEqual(second.probabilities);
  expect(await labelsOf(model, 'the lid is alpha but the base is alpha')).toEqual(['negative', 'negative']);
});

test('a saved model gives the same results, and a seed the same file', async () => {
  await model.save(path('a'));
  expect(await (await load(path('a'))).predictAspects(TWICE)).toEqual(await model.predictAspects(TWICE));
  await (await train({ data, ...SMALL, threads: 1 })).model.save(path('b'));
  expect(readFileSync(path('b')).equals(readFileSync(path('a')))).toBe(true);
});

test('Chinese with three classes starts from the bundled model', async () => {
  const verdicts = { 差评: '很差', 中评: '一般', 好评: '很好' };
  const rows = contrasts(
    ['屏幕', '电池', '键盘', '外观'],
    verdicts,
    144,
    (a, x, b, y) => `😀${a}${x}，${b}${y}`,
  );
  const { model } = await train({ data: rows, epochs: 12 });
  expect(await model.predictAspects('😀屏幕一般，屏幕很差')).toMatchObject([
    { aspect: '屏幕', start: 2, label: '中评' },
    { aspect: '屏幕', start: 7, label: '差评' },
  ]);
});

test.each(['bert', 'gpt2'])(
  'a model over %s reads each mention apart, and is saved with its tagger',
  async (family) => {
    const { model } = await train({ data: data.slice(0, 60), encoder: tinyEncoder(family), epochs: 2 });
    const long = `${'a thing and '.repeat(30)}${TWICE}${' and a thing'.repeat(30)}`;
    const [first, second] = await model.predictAspects(long, ['lid']);
    expect(first.probabilities).not.toEqual(second.probabilities);
    await model.save(path('encoder'));
    const results = await (await load(path('encoder'))).predictAspects(TWICE);
    expect(results.map(({ start }) => start)).toEqual([4, 24]);
    expect(results).toEqual(await model.predictAspects(TWICE));
  },
);

test('rows with no offsets take the mentions in turn, and a split never parts a sentence', () => {
  const { labelled } = aspectRows(
    'rows',
    ['a', 'b'].map((label) => ({ text: TWICE, aspect: 'Lid', label })),
  );
  expect(labelled.map(({ span }) => span.start)).toEqual([4, 24]);
  const mixed = [
    { text: TWICE, aspect: 'lid', label: 'a' },
    { text: TWICE, aspect: 'lid', start: 4, label: 'b' },
  ];
  expect(aspectRows('rows', mixed).labelled.map(({ span }) => span.start)).toEqual([24, 4]);
  const { training, validation } = split(aspectRows('rows', data).labelled, 0.3, new Random(0));
  expect(validation.length).toBeGreaterThan(40);
  expect(training.filter(({ group }) => validation.some((row) => row.group === group))).toEqual([]);
});

test('adapting learns new parts and verdicts, and takes no raw text for one without aspects', async () => {
  const target = contrasts(['bed', 'view', 'pool', 'desk'], { negative: 'gamma', positive: 'delta' }, 64);
  const raw = Array.from({ length: 200 }, (_, i) => ({ text: `the bed is gamma ${i}` }));
  const { model: adapted, report } = await adapt({
    from: model,
    target: [...target, ...raw],
    learningRate: 0.03,
  });
  expect(report.aspects).toEqual({ taggedTexts: 64, skippedRows: 200 });
  expect(report.target.accuracy).toBeGreaterThan(report.before + 0.2);
  expect(await labelsOf(adapted, 'the bed is gamma but the view is delta')).toEqual(['negative', 'positive']);
});

test('adapting starts from the bundled aspect model, or from a source, and can rename the labels', async () => {
  const target = contrasts(PARTS, { bad: 'awful', good: 'lovely' }, 24);
  const { model: renamed } = await adapt({ target });
  expect(await labelsOf(renamed, 'the lid is lovely but the base is awful')).toEqual(['good', 'bad']);
  const { model: sourced, report } = await adapt({
    source: data.slice(24),
    target: data.slice(0, 24),
    ...SMALL,
  });
  expect(report.source.rows).toBe(216);
  expect(await labelsOf(sourced, TWICE)).toEqual(['positive', 'negative']);
});

test('adapting onto an encoder keeps the tagger', async () => {
  const { model: adapted } = await adapt({
    from: model,
    target: data.slice(0, 40),
    encoder: tinyEncoder('bert'),
    epochs: 2,
  });
  await adapted.save(path('adapted'));
  expect((await (await load(path('adapted'))).predictAspects(TWICE)).map(({ start }) => start)).toEqual([
    4, 24,
  ]);
});

test.each([
  [() => train({ data: toyRows(['a', 'b']), arch: 'bi-ian' }), /data\[0\] has a label but no aspect/],
  [
    () => train({ data: [...data, { text: 'a start', aspect: 'art', label: 'positive' }] }),
    /data\[240\]: the aspect 'art' is not in/,
  ],
  [() => train({ data: toyRows(['a', 'b']), form: 'plain' }), /options\.form/],
  [() => train({ data, filters: 4 }), /options\.filters/],
  [() => adapt({ target: data, method: 'ac-bilstm' }), /auto, for rows with aspects/],
  [() => adapt({ target: data, from: 'zh' }), /starting model judges whole texts/],
  [() => adapt({ target: toyRows(['negative', 'positive']), from: model }), /starting model judges aspects/],
  [() => adapt({ target: data.map(({ label: _, ...row }) => row) }), /no aspect in the target has a label/],
  [() => evaluate(model, toyRows(['negative', 'positive'])), /label but no aspect/],
])('a mistake is named: %#', (call, message) =>
  expect(call()).rejects.toEqual(failure(expect.stringMatching(/^INVALID_/), message)),
);
