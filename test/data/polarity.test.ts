import { expect, test } from 'vitest';
import { adapt, evaluate, load, train } from '../../src';
import { lineUp } from '../../src/data/polarity';
import { poolFiles } from '../../src/data/pool-files';
import { shellIn } from '../cli/shell';
import { failure, scratch, TINY, toyRows } from '../support';

const TWO = ['negative', 'positive'];
const THREE = ['negative', 'neutral', 'positive'];
const path = scratch();
const { run, write } = shellIn(path);
const rowsOf = (labels) => labels.split('|').map((label) => ({ text: 'a', label }));
const lined = (labels, known) =>
  lineUp('the rows', rowsOf(labels), known)
    .rows.map(({ label }) => label?.slice(0, 3) ?? '?')
    .join('|');

test.each([
  ['POS| neg |好评', TWO, 'pos|neg|pos'],
  ['1|0|1.0', TWO, 'pos|neg|pos'],
  ['-1|+1', TWO, 'neg|pos'],
  ['-1|0|1', THREE, 'neg|neu|pos'],
  ['1|2|3|4|5', TWO, 'neg|neg|?|pos|pos'],
  ['1|3|5.0', THREE, 'neg|neu|pos'],
  ['0.5|2.5|3|3,5|4.5', TWO, 'neg|neg|?|pos|pos'],
  ['1.5 stars|4.5/5|3.5 out of 5', TWO, 'neg|pos|pos'],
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
  ['0|0.5|1', TWO],
  ['-1|0.3|1', THREE],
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

test('train does not make two classes of one rating', async () => {
  const data = [...toyRows(['1', '5']), ...toyRows(['1.0', '5.0'])];
  expect((await train({ data, ...TINY, epochs: 1 })).model.labels).toEqual(TWO);
});

test('an odd label among polarities is named, unless it is a class', async () => {
  const odd = failure('INVALID_DATA', /at index 2: the label 'N\/A' is no polarity/);
  const ratings = rowsOf('1|2|N/A|3|4|5');
  await expect(adapt({ target: ratings })).rejects.toEqual(odd);
  await expect(train({ data: ratings })).rejects.toEqual(odd);
  const words = 'pos|neg|'.repeat(60);
  expect(() => lined(`${words}postive`, TWO)).toThrow(/'postive' is no polarity/);
  expect(lined(`${words}mixed`, ['neg', 'pos', 'mixed'])).toBe(`${words}mix`);
  expect(lined(`${words}${'mixed|'.repeat(10)}pos`, TWO)).toContain('mix');
});

test('eval names the label at fault, as it is written', async () => {
  write('a.csv', 'text,rating\na,1\n\nb,2\nc,N/A\nd,4\ne,5\nf,5\n');
  expect(run(['eval', 'a.csv']).stderr).toMatch(/a\.csv, line 5: the label 'N\/A'/);
  const model = await load('en');
  await expect(evaluate(model, rowsOf('1|5|N/A'))).rejects.toThrow(/the label 'N\/A' is not/);
  await expect(evaluate(model, rowsOf('1|0|-1'))).rejects.toThrow(
    /the label '0', which means neutral, is not/,
  );
});

const pooled = (files) =>
  poolFiles(files.split(' ').map((labels, i) => ({ path: `${i}.csv`, rows: rowsOf(labels) })))
    .rows.map(({ label }) => label)
    .join('|');

test.each([
  ['0|1 -1|1', 'negative|positive|negative|positive'],
  ['0|1 1|3|5 bad', 'negative|positive|1/5|3/5|5/5|bad'],
  ['1 0', '1|0'],
  ['-1 0 1', '-1|0|1'],
  ['1|2 3 4|5', '1|2|3|4|5'],
  ['0 1 2 3 4', '0|1|2|3|4'],
  ['0|1|2 0|1', '0|1|2|0|1'],
])('files labelled %s are joined as %s', (files, expected) => expect(pooled(files)).toBe(expected));

test.each(['0 1|5', '-1|1 1|2', '0|4 1|5'])('files labelled %s are refused by name', (files) =>
  expect(() => pooled(files)).toThrow(failure('INVALID_DATA', /0\.csv \(.*1\.csv \(.* not on one scale/)),
);

test("train reads each file's own scale, and says how", () => {
  const files = [write('b.jsonl', toyRows(['0', '1'])), write('pm.jsonl', toyRows(['-1', '1']))];
  const { stdout, stderr } = run(['train', ...files, '--arch', 'linear', '--json', '-o', 'model']);
  expect(JSON.parse(stdout).labels).toEqual(TWO);
  expect(stderr).toContain('In b.jsonl, read 0 as negative, 1 as positive.');
});
