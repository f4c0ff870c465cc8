import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readDataset } from '../../src';
import { failure, scratch } from '../support';

const path = scratch();
function read(name, content, options?) {
  writeFileSync(path(name), content);
  return readDataset(path(name), options);
}

const XML = `<?xml version="1.0" encoding="UTF-8"?>
<sentences>
  <sentence id="1">
    <text>😀 The "lid" &amp; spout are fine</text>
    <aspectTerms>
      <aspectTerm term="&quot;lid&quot;" polarity="positive" from="6" to="11"/>
      <aspectTerm term="spout" polarity="conflict" from="14" to="19"/>
    </aspectTerms>
  </sentence>
  <sentence id="2"><text>It came today.</text></sentence>
</sentences>`;

test.each([
  ['as it is', XML],
  ['with a byte-order mark and CRLF', `\ufeff${XML.replaceAll('\n', '\r\n')}`],
  ['on one line', XML.replace(/\n */g, '')],
])("SemEval's XML %s counts code points, and keeps sentences with no aspect", async (_, content) => {
  const text = '😀 The "lid" & spout are fine';
  expect(await read('a.xml', content)).toEqual([
    { text, aspect: '"lid"', start: 7, end: 12, label: 'positive' },
    { text, aspect: 'spout', start: 15, end: 20 },
    { text: 'It came today.', noAspect: true },
  ]);
});

test('the later XML gives a mention once, with no label if its opinions differ', async () => {
  const opinion = (target, polarity, from, to) =>
    `<Opinion target="${target}" polarity="${polarity}" from="${from}" to="${to}"/>`;
  const opinions = [
    opinion('soup', 'positive', 0, 4),
    opinion('soup', 'negative', 0, 4),
    opinion('tea', 'positive', 6, 9),
    opinion('tea', 'positive', 6, 9),
    opinion('NULL', 'negative', 0, 0),
  ];
  expect(
    await read('a.xml', `<Reviews><sentence><text>soup, tea</text>${opinions.join('')}</sentence></Reviews>`),
  ).toEqual([
    { text: 'soup, tea', aspect: 'soup', start: 0, end: 4 },
    { text: 'soup, tea', aspect: 'tea', start: 6, end: 9, label: 'positive' },
  ]);
});

test.each(['a.xml.seg', 'a.raw', 'a.txt'])('three lines make a row in %s', async (name) => {
  const lines = [
    'The lid -LRB- and the $T$ -RRB- leak',
    'lid',
    '-1',
    '',
    '😀 新 $T$ 很 好',
    '屏 幕',
    'Positive',
    '$T$',
    '$&',
    '0',
  ];
  expect(await read(name, `${lines.join('\r\n')}\r\n`)).toEqual([
    { text: 'The lid ( and the lid ) leak', aspect: 'lid', start: 18, end: 21, label: 'negative' },
    { text: '😀 新屏幕很好', aspect: '屏幕', start: 4, end: 6, label: 'positive' },
    { text: '$&', aspect: '$&', start: 0, end: 2, label: 'neutral' },
  ]);
});

test('CSV has aspects by the names of its columns, with or without offsets', async () => {
  const csv =
    'Sentence;Aspect Term;from;to;Polarity\n好😀 lid, lid;lid;8;11;negative\nA Lid;lid;;;positive\nraw;;;;\n';
  expect(await read('a.csv', csv)).toEqual([
    { text: '好😀 lid, lid', aspect: 'lid', start: 9, end: 12, label: 'negative' },
    { text: 'A Lid', aspect: 'lid', label: 'positive' },
    { text: 'raw' },
  ]);
});

test('a column of aspects can be named, or left out', async () => {
  const csv = 'text,aspect,part\nThe lid,design,lid\n';
  expect(await read('a.csv', csv, { aspectColumn: 'part' })).toEqual([{ text: 'The lid', aspect: 'lid' }]);
  expect(await read('a.csv', csv, { aspectColumn: false })).toEqual([{ text: 'The lid' }]);
});

test.each([
  [
    'a.csv',
    'text,aspect,label\nThe lid,lid,a\nThe start,art,a\n',
    /a\.csv.* 3: the aspect 'art' is not in the text/,
  ],
  ['a.csv', 'text,aspect,start\nThe lid,lid,two\n', /a\.csv.* 2: .*whole numbers/],
  [
    'a.jsonl',
    '{"text":"a"}\n{"text":"The lid","aspect":"lid","start":0,"end":3}',
    /a\.jsonl.* 2: .*has 'The'/,
  ],
  ['a.jsonl', '{"text":"a lid","aspect":["lid"]}', /a\.jsonl.* 1: .*one aspect/],
  ['a.xml', XML.replace('from="14"', 'from="2"'), /a\.xml.* 7: /],
  ['a.xml', XML.replace('&amp;', '<'), /a\.xml.* 4: not valid XML/],
  ['a.xml', XML.slice(0, -12), /not valid XML/],
  ['a.xml', '<html/>', /no <sentence>/],
  ['a.seg', 'a $T$\nlid\n1\nb $T$\n1\nc $T$\nlid\n1', /a\.seg.* 4: .*needs a line/],
  ['a.seg', 'a $T$\nlid\n1\nb lid\nlid\n1', /a\.seg.* 4: expected a sentence/],
])('a bad row of %s is named: %#', (name, content, message) =>
  expect(read(name, content)).rejects.toEqual(failure('INVALID_DATA', message)),
);

test('an unlabelled aspect that its text lacks is dropped, and a row can say that it has none', async () => {
  expect(await read('a.jsonl', '{"text":"a","aspect":"wine"}\n{"text":"b","noAspect":true}')).toEqual([
    { text: 'a' },
    { text: 'b', noAspect: true },
  ]);
});
