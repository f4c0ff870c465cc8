import { readFileSync } from 'node:fs';
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { readSheet } from 'read-excel-file/node';
import { expect, test } from 'vitest';
import writeXlsx from 'write-excel-file/node';
import { readDataset } from '../../src';
import { openTable } from '../../src/data/open-table';
import { shellIn } from '../cli/shell';
import { scratch } from '../support';

const path = scratch();
const { succeed, write } = shellIn(path);

async function firstSource(name, content) {
  for await (const [{ source }] of await openTable(path(write(name, content)))) return source;
}

/** With each edit made in whichever part of the workbook it fits. */
async function workbook(data, ...edits) {
  const parts = unzipSync(await writeXlsx(data).toBuffer());
  for (const [from, to] of edits) {
    const name = Object.keys(parts).find((each) => strFromU8(parts[each]).match(from));
    parts[name] = strToU8(strFromU8(parts[name]).replace(from, to));
  }
  return Buffer.from(zipSync(parts));
}

const cellOf = async (cell, ...edits) =>
  (
    await firstSource(
      'a.xlsx',
      await workbook(
        [
          ['text', 'cell'],
          ['a', cell],
        ],
        ...edits,
      ),
    )
  )[1];

test.each([
  [123, '00000', '00123'],
  [12345678, '000\\-00\\-0000', '012-34-5678'],
  [1.5, '00000', '1.5'],
  [4.256, '0.0', '4.256'],
  [0.0725, '0%', '7.25%'],
  [1.23e21, '0', '1230000000000000000000'],
  [1e-7, undefined, '0.0000001'],
  [9.25 / 24, 'hh:mm', '09:15'],
  [9.25 / 24, 'h:mm:ss', '09:15:00'],
  [1.25, '[h]:mm:ss', '30:00:00'],
  [45356, 'd/m/yy', '2024-03-05'],
  [45356.60424768519, 'yyyy-mm-dd h:mm', '2024-03-05T14:30:07'],
])('in a workbook, %d with the format %s is %s', async (value, format, expected) => {
  expect(await cellOf({ value, type: Number, format })).toBe(expected);
});

test.each([
  ['t="e"><v>#N/A</v>', '#N/A'],
  ['t="n"><v>12345678901234567891</v>', '12345678901234567891'],
  ['t="b"><v>1</v>', 'TRUE'],
  ['t="inlineStr"><is><t>&#128545;&#x597d; &amp;lt;</t></is>', '😡好 &lt;'],
  ['t="str"><f>A1</f><v>caf&#233; 好 &amp;</v>', 'café 好 &'],
])('in a workbook, the cell %s is %s', async (xml, expected) => {
  expect(await cellOf(7, [/<c r="B2".*?<\/c>/, `<c r="B2" ${xml}</c>`])).toBe(expected);
});

test('dates are read in a built-in Chinese format, and counted from 1904', async () => {
  const date = { value: 45356, type: Number, format: 'd/m/yy' };
  expect(await cellOf(date, [/(<xf [^>]*numFmtId=")\d{3}/, '$131'])).toBe('2024-03-05');
  expect(await cellOf(date, [/<workbookPr[^>]*>|(?=<sheets>)/, '<workbookPr date1904="1"/>'])).toBe(
    '2028-03-06',
  );
});

test('a workbook with a changed byte is refused', async () => {
  const book = Buffer.from(zipSync(unzipSync(await workbook([['text'], ['good']])), { level: 0 }));
  book.write('f', book.indexOf('good'));
  await expect(readDataset(path(write('a.xlsx', book)))).rejects.toThrow(/a\.xlsx: .*checksum/);
});

test('a hidden sheet is read only by name', async () => {
  const sheets = ['lists', 'May'].map((sheet) => ({ sheet, data: [['text'], [sheet]] }));
  write('a.xlsx', await workbook(sheets, ['name="lists"', 'name="lists" state="hidden"']));
  expect(await readDataset(path('a.xlsx'))).toEqual([{ text: 'May' }]);
  expect(await readDataset(path('a.xlsx'), { sheet: 'lists' })).toEqual([{ text: 'lists' }]);
});

test('a workbook that score writes keeps every character', async () => {
  const text = 'a\0\x01\x1b\x7f\x90\r \ufffd\uffff\u{1fffe} 😀 _x0041_x0042_ _X0041_ _x0041\x01';
  succeed('score', write('a.jsonl', [{ text }]), '-o', 'out.xlsx');
  expect((await readSheet(path('out.xlsx'), { trim: false }))[1][0]).toBe(text);
  expect(await readDataset(path('out.xlsx'), { labelColumn: 'sentiment' })).toMatchObject([{ text }]);
});

function parquet(texts, data, element, ...children) {
  const schema = [
    { name: 'root', num_children: 2 },
    { name: 'text', type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' },
    { name: 'cell', repetition_type: 'OPTIONAL', ...element },
    ...children,
  ];
  const columnData = [
    { name: 'text', data: texts },
    { name: schema[2].name, data },
  ];
  return Buffer.from(parquetWriteBuffer({ schema, columnData }));
}

const decimal = (scale) => ({
  type: 'FIXED_LEN_BYTE_ARRAY',
  type_length: 16,
  converted_type: 'DECIMAL',
  precision: 38,
  scale,
});
const timed = (type, unit, isAdjustedToUTC = false) => ({
  type: 'INT64',
  logical_type: { type, unit, isAdjustedToUTC },
});

test.each([
  ['1234567890123456789', 1234567890123456789n, decimal(0)],
  ['-0.050', -50n, decimal(3)],
  ['"2024-03-05"', 19787, { type: 'INT32', converted_type: 'DATE' }],
  ['"09:15:00"', 33_300_000_000n, timed('TIME', 'MICROS')],
  ['"2024-03-05T01:02:03.456789"', 1709600523456789n, timed('TIMESTAMP', 'MICROS')],
  ['"1969-12-31T23:59:59.999999999Z"', -1n, timed('TIMESTAMP', 'NANOS', true)],
  ['4.3', 4.3, { type: 'FLOAT' }],
  ['"-Infinity"', -Infinity, { type: 'DOUBLE' }],
  ['"0xff00fe"', Uint8Array.of(255, 0, 254), { type: 'BYTE_ARRAY' }],
  ['"好"', strToU8('好'), { type: 'BYTE_ARRAY' }],
])('in Parquet, %s comes out as it went in', async (json, value, element) => {
  expect(await firstSource('a.parquet', parquet(['a'], [value], element))).toBe(
    `{"text":"a","cell":${json}}`,
  );
});

test('in Parquet, the items of a list keep their type', async () => {
  const file = parquet(
    ['a'],
    [[4.3, null]],
    { converted_type: 'LIST', num_children: 1 },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    { name: 'element', repetition_type: 'OPTIONAL', type: 'FLOAT' },
  );
  expect(await firstSource('a.parquet', file)).toBe('{"text":"a","cell":[4.3,null]}');
});

test('a Parquet file of no rows still gives its header, in order', () => {
  succeed('score', write('a.parquet', parquet([], [], { name: '2024', type: 'INT32' })), '-o', 'out.csv');
  expect(readFileSync(path('out.csv'), 'utf8')).toBe('text,2024,sentiment,confidence,reason\n');
});
