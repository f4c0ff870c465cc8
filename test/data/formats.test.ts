import { readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import Papa from 'papaparse';
import { readSheet } from 'read-excel-file/node';
import { expect, test } from 'vitest';
import writeXlsx from 'write-excel-file/node';
import { readDataset } from '../../src';
import { shellIn } from '../cli/shell';
import { failure, scratch } from '../support';

const path = scratch();
const { run, succeed, write } = shellIn(path);
function read(name, content, options?) {
  writeFileSync(path(name), content);
  return readDataset(path(name), options);
}

const xlsx = (rows) => writeXlsx(rows).toBuffer();
const parquet = (columns, options?) =>
  Buffer.from(
    parquetWriteBuffer({
      columnData: Object.entries(columns).map(([name, data]) => ({ name, data })),
      ...options,
    }),
  );

const WRITERS = {
  'a.csv': (rows) => Papa.unparse(rows, { newline: '\n' }),
  'b.csv': (rows) =>
    `\ufeffMy reviews\r\n\r\n${Papa.unparse(rows, { delimiter: ';', quotes: true })}\r\n;\r\n`,
  'a.tsv': (rows) => Papa.unparse(rows, { delimiter: '\t', quotes: true }),
  'a.jsonl': (rows) => rows.map((row) => JSON.stringify(row)).join('\r\n'),
  'a.json': (rows) => JSON.stringify(rows),
  'b.json': (rows) => `\ufeff${JSON.stringify(rows, null, 2)}`,
  'a.xlsx': (rows) => xlsx([['Reviews'], [], [' Text', 'LABEL'], ...rows.map(Object.values)]),
  'a.parquet': (rows) =>
    parquet(
      { text: rows.map(({ text }) => text), label: rows.map(({ label }) => label) },
      { rowGroupSize: 2 },
    ),
};

test.each(Object.entries(WRITERS))('any rows come back from %s as they went in', (name, encode) => {
  const piece = fc.constantFrom(...'a|好|😀|"|,|;|\t|\n| |\\|<b>|&amp;|=1|{|]|null|007'.split('|'));
  const text = fc.array(piece, { maxLength: 8 }).map((parts) => `x${parts.join('')}x`);
  const rows = fc.array(fc.record({ text, label: fc.constantFrom('yes', '好') }, { noNullPrototype: true }), {
    minLength: 1,
    maxLength: 6,
  });
  return fc.assert(
    fc.asyncProperty(
      rows,
      async (expected) => void expect(await read(name, await encode(expected))).toEqual(expected),
    ),
    { seed: 2, numRuns: 40 },
  );
});

test.each(Object.entries(WRITERS))(
  'damage to %s gives rows or an error that names the file',
  async (name, encode) => {
    const whole = Buffer.from(
      await encode([
        { text: 'a "b", c', label: 'x' },
        { text: '好\nd', label: 'y' },
      ]),
    );
    await fc.assert(
      fc.asyncProperty(fc.nat(whole.length - 1), fc.nat(255), fc.boolean(), async (at, byte, isCut) => {
        const bytes = Buffer.from(whole).fill(byte, at, at + 1);
        const result = await read(name, isCut ? bytes.subarray(0, at) : bytes).catch((error) => error);
        if (!Array.isArray(result)) expect(result).toEqual(failure('INVALID_DATA', new RegExp(name)));
      }),
      { seed: 3, numRuns: 60 },
    );
  },
);

test('a .json file may hold strings, or objects one after another', async () => {
  expect(await read('a.json', '["good", "bad"]')).toEqual([{ text: 'good' }, { text: 'bad' }]);
  expect(await read('a.json', '{"text":"a"}\n{"text":"b"}\n')).toEqual([{ text: 'a' }, { text: 'b' }]);
  await expect(read('a.json', '[{"text":"a"},{"text":"b"}')).rejects.toEqual(
    failure('INVALID_DATA', /row 3: .*cut short/),
  );
  await expect(read('a.json', '[{"text":"a","id":1 2}]')).rejects.toEqual(
    failure('INVALID_DATA', /row 1: not valid JSON/),
  );
});

test('a workbook with two sheets needs one named', async () => {
  const book = await writeXlsx(
    ['May', 'June'].map((sheet) => ({
      sheet,
      data: [
        ['review', 'stars'],
        [sheet, 4],
      ],
    })),
  ).toBuffer();
  await expect(read('a.xlsx', book)).rejects.toEqual(failure('INVALID_DATA', /"May", "June".*--sheet/));
  expect(await read('a.xlsx', book, { sheet: 'June' })).toEqual([{ text: 'June', label: '4' }]);
});

test("Blitzer's formats are read, with 3 stars unlabelled", async () => {
  const review = (rating, text) =>
    `<review>\n<rating>\n${rating}\n</rating>\n<review_text>\n${text}\n</review_text>\n</review>\n`;
  expect(
    await read(
      'a.review',
      review('4.0', 'Pots & pans\n<title>\n5 < 6') + review('3.0', 'So so') + review('1.0', 'No'),
    ),
  ).toEqual([
    { text: 'Pots & pans\n<title>\n5 < 6', label: 'positive' },
    { text: 'So so' },
    { text: 'No', label: 'negative' },
  ]);
  expect(await read('a.review', 'not_good:1 lid:2 #label#:negative\n3:00:1 #label#:5.0\n')).toEqual([
    { text: 'not good lid lid', label: 'negative' },
    { text: '3:00', label: 'positive' },
  ]);
  await expect(read('a.review', '<review>\n<rating>\n')).rejects.toEqual(
    failure('INVALID_DATA', /line 1: .*never closed/),
  );
});

test('score keeps long ids from JSON and Parquet', () => {
  writeFileSync(path('a.json'), '[{"id": 12345678901234567891, "price": 1.50, "text": "awful"}]');
  expect(succeed('score', 'a.json')).toMatch(
    /^\[\n\{"id":12345678901234567891,"price":1.50,"text":"awful","sentiment":"negative",.*\}\n\]\n$/,
  );
  writeFileSync(path('a.parquet'), parquet({ id: [9007199254740993n], text: ['awful'] }));
  succeed('score', 'a.parquet', '-o', 'out.csv');
  expect(readFileSync(path('out.csv'), 'utf8')).toMatch(/\n9007199254740993,awful,negative,/);
});

test('in a workbook that score writes, text is never a formula or a number', async () => {
  writeFileSync(path('a.csv'), 'id,text\n007,=HYPERLINK("x") is awful\n__proto__,constructor\n');
  succeed('score', 'a.csv', '-o', 'out.xlsx');
  expect((await readSheet(path('out.xlsx')))[1]).toEqual([
    '007',
    '=HYPERLINK("x") is awful',
    'negative',
    expect.any(Number),
    null,
  ]);
  expect((await readSheet(path('out.xlsx')))[2].slice(0, 2)).toEqual(['__proto__', 'constructor']);
  writeFileSync(path('a.csv'), `text\n${'a '.repeat(20_000)}\n`);
  expect(run(['score', 'a.csv', '-o', 'out.xlsx']).stderr).toMatch(/row 2: Excel holds only 32,767/);
});

test('a row that cannot be scored keeps its place and its cells, with a reason', () => {
  writeFileSync(
    path('a.csv'),
    `id,text\n1,awful\n2,a,b\n3,\n4,${'a '.repeat(500_001)}\n5,ужасно\n6,lovely\n`,
  );
  const { status, stderr } = run(['score', 'a.csv', '-o', 'out.csv']);
  const { data } = Papa.parse(readFileSync(path('out.csv'), 'utf8').trim(), { header: true });
  expect(
    data.map(({ id, text, sentiment, reason }) => [id, text.length, sentiment, reason.slice(0, 26)]),
  ).toEqual([
    ['1', 5, 'negative', ''],
    ['2', 3, '', 'the header has 2 cells and'],
    ['3', 0, '', 'no text'],
    ['4', 1_000_002, '', 'the text is over the limit'],
    ['5', 6, '', 'no word that the model kno'],
    ['6', 6, 'positive', ''],
  ]);
  expect([status, stderr]).toEqual([
    0,
    expect.stringMatching(
      /1 row had no text; 1 row had no word.*2 rows could not be read, the first on line 3/,
    ),
  ]);

  writeFileSync(path('a.jsonl'), '{"text":"awful"}\n{"text":"cut\n{}\n{"text":["a"]}\n');
  expect(succeed('score', 'a.jsonl').trim().split('\n').map(JSON.parse)).toMatchObject([
    { sentiment: 'negative', reason: null },
    { text: '{"text":"cut', sentiment: null, reason: expect.stringMatching(/not valid JSON/) },
    { reason: expect.stringMatching(/has no 'text'/) },
    { text: ['a'], reason: expect.stringMatching(/should hold a string/) },
  ]);
});

test.each([
  ['</review>\n', /line 1: the <review> .* not closed before <review> on line 5/],
  ['</review_text>\n', /line 2: the <review_text> .* not closed before <\/review> on line 4/],
  ['</review>\n<review>\n', /line 1: the <review> .* not closed before <review_text> on line 5/],
  [/(?<=\n)<review>\n/, /line 6: expected <review>/],
  ['<review_text>\n', /line 3: <\/review_text> closes nothing/],
])("a file of Blitzer's that lacks %j is refused", async (lost, message) => {
  const whole = '<review>\n<review_text>\nGood\n</review_text>\n</review>\n'.repeat(2);
  await expect(read('a.review', whole.replace(lost, ''))).rejects.toEqual(failure('INVALID_DATA', message));
});

test.each([
  '{"reviews":[{"text":"a"}]}',
  '{"reviews":["a"]}',
  '{"message":"ok","data":[{"text":"a"}]}',
  '{"text":{"0":"a"}}',
])('score stops at the wrapped rows of %s', (json) => {
  expect(run(['score', write('a.json', json)])).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('must be an array of rows'),
  });
});

test('a lone object may be a row, and U+FEFF stays in a string', async () => {
  expect(await read('a.json', '{"text":"\\ufeffa\\n\ufeffb","tags":["c"]}')).toEqual([
    { text: '\ufeffa\n\ufeffb' },
  ]);
});

test('bad first rows of JSON keep their places', () => {
  expect(JSON.parse(succeed('score', write('a.json', '[null,{"id":2},{"text":"awful"}]')))).toMatchObject([
    { text: 'null', reason: expect.stringContaining('object for each item') },
    { id: 2, reason: expect.stringContaining("has no 'text'") },
    { sentiment: 'negative' },
  ]);
  expect(succeed('score', write('a.jsonl', '{"te\n{"text":"awful"}\n'))).toMatch(
    /^.*not valid JSON.*\n.*"negative".*\n$/,
  );
  expect(run(['score', write('a.jsonl', '{"id":1}\n{"id":2}\n')]).stderr).toMatch(/line 1: no text column/);
});
