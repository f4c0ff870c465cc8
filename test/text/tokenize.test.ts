import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tokenize } from '../../src';
import { languageOf } from '../../src/text/language';
import { failure } from '../support';

const words = (text) => tokenize(text).map(({ word }) => word);
const spans = (text) => tokenize(text).map(({ start, end }) => text.slice(start, end));

test.each([
  ["wasn't good", "was n't good"],
  ['wasn’t good', "was n't good"],
  ["was n't good", "was n't good"],
  ["CAN'T, won't", "ca n't , wo n't"],
  ["it's, I'd, we'll, carlito 's", "it 's , i 'd , we 'll , carlito 's"],
  ["'super' rock'n'roll", "' super ' rock ' n ' roll"],
  ['late😡😡', 'late 😡 😡'],
  ['好评👍', '好 评 👍'],
  ['👍🏽 ❤️ 🤦‍♀️ 🇨🇳', '👍 ❤ 🤦 🇨🇳'],
  ['#awful', '# awful'],
  ['AWFUL!!!!!', 'awful !!'],
  ['太差了！！！', '太 差 了 !!'],
  ['ＡＷＦＵＬ　１２', 'awful 12'],
  ['𝐛𝐚𝐝', 'bad'],
  ['iPhone15很好用,nice', 'iphone15 很 好 用 , nice'],
  ['sooooo goood 1000', 'soo good 1000'],
  ['$3.50, 1,000. Good.Bad', '$ 3.50 , 1,000 . good . bad'],
  ['nice :-) sad :( f(x):(y)', 'nice :) sad :( f ( x ) : ( y )'],
  ['Café cafe\u0301', 'cafe cafe'],
  ['\ufeffgo\u00adod\u00a0buy\r\n\tnow\0', 'good buy now'],
  ['УЖАСНО', 'ужасно'],
  ['constructor', 'constructor'],
  ['𠮷野家', '𠮷 野 家'],
])('%j', (text, expected) => expect(words(text)).toEqual(expected.split(' ')));

test('spans slice the text as it was written', () => {
  expect(spans('😀屏幕很好')).toEqual(['😀', '屏', '幕', '很', '好']);
  expect(spans(' Wasn’t  SOOOO 🤦‍♀️ bad!!!')).toEqual(['Was', 'n’t', 'SOOOO', '🤦‍♀️', 'bad', '!!!']);
});

test('blank text has no tokens', () => expect(tokenize(' \n\u200b\ufeff')).toEqual([]));

test('a very long word is one token with its whole span', () => {
  expect(tokenize('ab'.repeat(5000))).toEqual([{ word: 'ab'.repeat(24), start: 0, end: 10_000 }]);
});

test('on any text, spans rise and leave out no letter or digit', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom("n't", "'s", ' ', '\ud83d', ':)', '\u200d', '好', '1.5'),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const text = pieces.join('');
    let at = 0;
    for (const { word, start, end } of tokenize(text)) {
      expect(word).toMatch(/^[^\n]+$/);
      expect(start).toBeGreaterThanOrEqual(at);
      expect(end).toBeGreaterThan(start);
      expect(text.slice(at, start)).not.toMatch(/[a-z0-9好]/i);
      at = end;
    }
    expect(text.slice(at)).not.toMatch(/[a-z0-9好]/i);
    expect(at).toBeLessThanOrEqual(text.length);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('refuses what is not text, or is past the limit', () => {
  expect(() => tokenize(5)).toThrow(failure('INVALID_ARGUMENT', /text: expected a string, received 5/));
  expect(() => tokenize('a'.repeat(1_000_001))).toThrow(failure('INVALID_ARGUMENT', /at most 1000000/));
});

test.each([
  ['great kettle', 'en'],
  ['很好', 'zh'],
  ['这个iPhone Pro Max很差', 'zh'],
  ['The 宫保鸡丁 here was the best that I have had', 'en'],
  ['', 'en'],
])('%j is read as %s', (text, language) => expect(languageOf(text)).toBe(language));
