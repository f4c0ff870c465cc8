import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { openTable } from '../../src/data/open-table.js';
import { readDataset } from '../../src/data/read-dataset.js';
import { readLines } from '../../src/data/read-lines.js';
import { readTexts } from '../../src/data/read-texts.js';
import { scratch } from './scratch.js';

const read = (name: string, content: string | Uint8Array, options = {}) =>
  readDataset(scratch(name, content), options);
const texts = async (name: string, content: string) => (await read(name, content)).map(({ text }) => text);

const CLEAN = 'text,label\nGood,pos\n太差了,neg\n';
const ROWS = [
  { text: 'Good', label: 'pos' },
  { text: '太差了', label: 'neg' },
];

describe('files as people save them', () => {
  it.each<[string, string, string | Uint8Array]>([
    ['a byte-order mark', 'a.csv', `\uFEFF${CLEAN}`],
    ['CRLF', 'a.CSV', CLEAN.replaceAll('\n', '\r\n')],
    ['mixed endings and no last one', 'a.csv', 'text,label\r\nGood,"pos"\r太差了,neg'],
    ['semicolons', 'a.csv', `sep=;\n${CLEAN.replaceAll(',', ';')}`],
    ['tabs', 'a.csv', CLEAN.replaceAll(',', '\t')],
    ['empty rows', 'a.csv', '\ntext,label\n,\nGood,pos\n  \n太差了,neg\n\n'],
    ['a title', 'a.csv', `Kettles, 2024\n\n${CLEAN}`],
    ['a title that is a usual name', 'a.csv', `Reviews,\nExported on Monday,\n${CLEAN}`],
    ['untidy names and labels', 'a.csv', ' Review Text ,STARS \nGood, pos \n太差了,neg\n'],
    ['a space before quotes', 'a.csv', '"label", "text"\n"pos", "Good"\n"neg", "太差了"\n'],
    ['trailing delimiters', 'a.csv', 'text,label,\nGood,pos\n太差了,neg,,\n'],
    ['Chinese names', 'a.tsv', '评论\t标签\nGood\tpos\n太差了\tneg\n'],
    ['a line break in the header', 'a.csv', 'text,label,"a\nnote"\nGood,pos,\n太差了,neg,\n'],
    ['gzip', 'a.csv.gz', gzipSync(CLEAN)],
    [
      'keys in another case',
      'a.ndjson',
      '{"text":"Good","label":"pos"}\r\n\n{"Label":"neg","Text":"太差了"}',
    ],
  ])('reads %s', async (_, name, content) => {
    expect(await read(name, content)).toStrictEqual(ROWS);
  });

  it('decodes what it is told to', async () => {
    expect(await read('a.csv', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), { encoding: 'utf-16le' })).toEqual(
      ROWS,
    );
    expect(await read('a.txt', Buffer.of(0xba, 0xc3), { encoding: 'gb18030' })).toEqual([{ text: '好' }]);
  });

  it('keeps stray quotes as text', async () => {
    expect(await texts('a.csv', 'text,id\nA 5" lid,1\n"Great" it says,2\n"a\r\nb",3\n')).toEqual([
      'A 5" lid',
      '"Great" it says',
      'a\r\nb',
    ]);
    const cells = ['"Opens', 'plain', 'is 5"', '"So" and "so"', '"Again', 'last'];
    expect(await texts('a.tsv', `id\ttext\n${cells.map((cell) => `x\t${cell}\n`).join('')}`)).toEqual(cells);
  });

  it.each([
    'Things I hate:\n1, the lid\n2, the spout',
    'Bought twice\n2019, fine\n2021, broke',
    '缺点:\n1,太吵\n2,漏水',
    'Still fine after\n10,000 uses',
    'Verdict\n5, out of 5',
  ])('reads the quoted cell %j, whose lines look a little like rows', async (text) => {
    expect(await texts('a.csv', `id,review\n1,"${text}"\n2,ok\n`)).toEqual([text, 'ok']);
  });

  it('takes whole lines when there is one column', async () => {
    expect(await texts('a.csv', 'review\nFast, but loud\n"One, two"\n')).toEqual([
      'Fast, but loud',
      'One, two',
    ]);
  });

  it('turns JSON labels into strings and leaves out blank ones', async () => {
    const lines = [undefined, 0, false, null, ' ', '__proto__'].map((label) =>
      JSON.stringify({ text: 'a', label }),
    );
    const rows = await read('a.jsonl', lines.join('\n'));
    expect(rows.map((row) => ('label' in row ? row.label : '-'))).toEqual([
      '-',
      '0',
      'false',
      '-',
      '-',
      '__proto__',
    ]);
  });

  it.each([
    ['a.csv', '__proto__,constructor\na,constructor\nb,\n'],
    ['a.jsonl', '{"__proto__":"a","constructor":"constructor"}\n{"__proto__":"b"}\n'],
  ])('has no trouble with the names of built-in properties in %s', async (name, content) => {
    const rows = await read(name, content, { textColumn: '__proto__', labelColumn: 'constructor' });
    expect(rows).toStrictEqual([{ text: 'a', label: 'constructor' }, { text: 'b' }]);
  });

  it('cuts the same lines wherever the chunks end', async () => {
    const line = fc.tuple(fc.constantFrom('a', '好😀', 'b c'), fc.constantFrom('\n', '\r\n', '\r'));
    const property = fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 9 }), async (parts, size) => {
      const expected = parts.map((part) => part.join(''));
      const bytes = Buffer.from(expected.join(''));
      async function* chunks() {
        for (let i = 0; i < bytes.length; i += size) yield bytes.subarray(i, i + size);
      }
      const lines = [];
      for await (const batch of readLines('a', chunks())) lines.push(...batch);
      expect(lines).toEqual(expected);
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe('faults', () => {
  const huge = 'x'.repeat(17 * 2 ** 20);
  it.each<[string, string, string | Uint8Array, RegExp]>([
    [
      'no header',
      'a.csv',
      'Good,pos\nBad,neg\n',
      /line 1: no text column among 'Good', 'pos'.*--text-column.*header/,
    ],
    ['a usual name in the data', 'a.csv', 'kind,msg\nreview,Good\n', /no text column among 'kind', 'msg'/],
    ['an unusual name below a title', 'a.csv', 'Reviews\nmsg,stars\nGood,5\n', /line 2: no text column/],
    ['two texts', 'a.csv', 'review,comment\na,b\n', /'review', 'comment'.*--text-column/],
    ['two labels', 'a.jsonl', '{"text":"a","label":1}\n{"text":"a","stars":1}', /line 2:.*--label-column/],
    ['a long row', 'a.csv', 'text,label\n"a\nb",pos\nFast, but loud,neg\n', /a\.csv, line 4: .*2 cells.* 3/],
    ['a short row', 'a.csv', 'text,label\nGood\n', /line 2: .*2 cells.* 1/],
    ['an unclosed quote', 'a.csv', 'text,label\n"Good,pos\nBad,neg\n', /line 2: .*never closed/],
    ['a quote closed by the next', 'a.csv', 'text,label\n"Good,pos\n"Bad",neg\n', /line 2: the quote/],
    [
      'paired stray quotes',
      'a.csv',
      'text,label\n"Good,pos\nBad,neg\nIt is 5",pos\n',
      /line 2: .*rows down to line 4/,
    ],
    ['stray quotes around ids', 'a.csv', 'id,text\n1,"Good\n2,Bad\n3,So so"\n', /rows down to line 4/],
    ['a stray quote and an inch mark', 'a.csv', 'id,text\n1,"Good\n2,It is 5"\n', /rows down to line 3/],
    [
      'stray quotes in a spaced file',
      'a.csv',
      'text, label\n"Good, pos\nIt is 5", neg\n',
      /rows down to line 3/,
    ],
    ['broken JSON', 'a.jsonl', '{"text":"a"}\n\n{"text":', /line 3: not valid JSON/],
    ['a JSON array', 'a.jsonl', '[{"text":"a"}]', /line 1: .*an array/],
    ['a missing key', 'a.jsonl', '{"text":"a"}\n{"txet":"b"}', /line 2: .*no 'text'/],
    ['a nested text', 'a.jsonl', '{"text":{"en":"a"}}', /line 1: 'text' should hold/],
    ['Latin-1', 'a.txt', Buffer.from('a\nb\ncafé noir\n', 'latin1'), /line 3: .*--encoding/],
    ['UTF-16 with no mark', 'a.txt', Buffer.from('Good\n', 'utf16le'), /--encoding/],
    ['a truncated gzip', 'a.csv.gz', gzipSync(CLEAN).subarray(0, -6), /gzip data is cut short/],
    ['a huge line', 'a.txt', `a\n${huge}\n`, /line 2: .*16 MB/],
    ['a huge open quote', 'a.csv', `text\n"${`${huge.slice(0, 999)}\n`.repeat(18_000)}`, /line 2: .*16 MB/],
  ])('reports %s', async (_, name, content, message) => {
    const error = await read(name, content).catch((caught) => caught);
    expect(error).toMatchObject({ code: 'INVALID_DATA', message: expect.stringMatching(message) });
    expect(error.message).not.toContain('\n');
  });

  it.each([
    ['a.csv', CLEAN],
    ['a.jsonl', '{"text":"a"}'],
    ['a.txt', 'a'],
  ])('misses a named column in %s', async (name, content) => {
    await expect(read(name, content, { labelColumn: 'mood' })).rejects.toThrow(/no column 'mood'/);
  });

  it.each([{ textColum: 'a' }, { labels: false }, { format: 'xls' }, { encoding: 'utf-9' }, null])(
    'refuses options %j',
    async (options) => {
      await expect(read('a.csv', CLEAN, options as never)).rejects.toMatchObject({
        code: 'INVALID_ARGUMENT',
      });
    },
  );

  it('names what is wrong with a path', async () => {
    await expect(readDataset(7 as never)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
    await expect(readDataset(scratch('a.csv'))).rejects.toMatchObject({ code: 'FILE_ACCESS' });
    await expect(readDataset(scratch('.'), { format: 'csv' })).rejects.toThrow(/it is a folder/);
    await expect(read('a.dat', CLEAN)).rejects.toThrow(/--format/);
  });
});

describe('streaming', () => {
  const big = `text,label,stars\n${`${'word '.repeat(200)},pos,5\n`.repeat(5000)}`;

  it('reads only a little ahead, and counts bytes', async () => {
    const table = await openTable(scratch('a.csv', big), { labelColumn: 'STARS' });
    expect(table).toMatchObject({ textColumn: 'text', labelColumn: 'stars', size: big.length });
    expect(table.bytesRead).toBeLessThan(big.length / 4);
    for await (const _ of table);
    expect(table.bytesRead).toBe(big.length);
  });

  it('streams texts whatever the labels are, until aborted', async () => {
    const controller = new AbortController();
    const batches = readTexts(scratch('a.csv.gz', gzipSync(big)), { signal: controller.signal });
    expect((await batches.next()).value[0]).toMatch(/^word /);
    controller.abort();
    await expect(batches.next()).rejects.toMatchObject({ code: 'ABORTED' });
  });
});
