import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readVectorFile, writeVectorFile } from '../../src/data/vector-file.js';
import { scratch } from './scratch.js';

const all = () => true;
const binary = (header: string, ...values: number[]): Buffer =>
  Buffer.concat([
    Buffer.from(header),
    ...values.flatMap((value, i) => [Buffer.from(`w${i} `), Buffer.from(Float32Array.of(value).buffer)]),
  ]);

it.each(['', '\uFEFF5 2\r\n'])('reads the words asked for, after the header %j', async (header) => {
  const path = scratch('a.txt', `${header}the 1 2 \r\n. . . 3 4\nskip x y\n\u00A0 5 6e-1\nthe 7 8`);
  const ranks: number[] = [];
  const vectors = await readVectorFile(path, (word, rank) => ranks.push(rank) > 0 && word !== 'skip');
  expect(vectors).toEqual({
    words: ['the', '. . .', '\u00A0'],
    width: 2,
    values: Float32Array.of(1, 2, 3, 4, 5, 0.6),
  });
  expect(ranks).toEqual([0, 1, 2, 3]);
});

it('reads binary rows with no newline between them', async () => {
  expect((await readVectorFile(scratch('a.bin', binary('2 1\n', 1, 2)), all)).words).toEqual(['w0', 'w1']);
});

it.each<[string, string | Buffer, RegExp]>([
  ['a.txt', 'a 1 2\nb 1\n', /line 2: expected a word and 2 numbers, found 1/],
  ['a.txt', 'a 1 2\nb 1 2 3\n', /line 2: .*found 3/],
  ['a.txt', 'a 1 2\rb 1 2\r', /line 1: expected a word and 2/],
  ['a.txt', 'a 1 nan\n', /line 1: value 2 of 'a' is not a finite/],
  ['a.txt', 'a 1 1e60\n', /not a finite/],
  ['a.txt', 'just some words\n', /line 1: expected a word/],
  ['a.txt', '', /no word vectors/],
  ['a.vec', '3 1\na 1\n', /announces 3 words.*cut short after 1/],
  ['a.bin', binary('2 1\n', 1, 2).subarray(0, -1), /cut short after 1/],
  ['a.bin', binary('1 1\n', 1, 2), /holds more/],
  ['a.bin', binary('1 1\n', Infinity), /word 1: .*not a finite/],
  ['a.bin', 'a 1 2\n', /not word2vec binary/],
])('reports the fault in %s, case %#', async (name, content, message) => {
  await expect(readVectorFile(scratch(name, content), all)).rejects.toMatchObject({
    code: 'INVALID_DATA',
    message: expect.stringMatching(message),
  });
});

it.each(['vec', 'bin', 'txt.gz', 'bin.gz'])('brings every float back through .%s', async (extension) => {
  const word = fc.string({ unit: fc.constantFrom('a', '7', '好', '😀'), minLength: 1 });
  const value = fc.float({ noNaN: true, noDefaultInfinity: true }).map((x) => x + 0);
  const rows = fc.uniqueArray(fc.tuple(word, value, value), {
    selector: ([first]) => first,
    maxLength: 100,
    size: 'max',
  });
  const property = fc.asyncProperty(rows, async (table) => {
    const vectors = {
      words: table.map(([first]) => first),
      width: 2,
      values: Float32Array.from(table.flatMap(([, x, y]) => [x, y])),
    };
    const path = scratch(`a.${extension}`);
    await writeVectorFile(path, vectors);
    expect(await readVectorFile(path, all)).toEqual(vectors);
  });
  await fc.assert(property, { seed: 3, numRuns: 20 });
});

it('refuses to write what could not be read back', async () => {
  const write = (word: string, value: number) =>
    writeVectorFile(scratch('a.bin.gz'), { words: [word], width: 1, values: Float32Array.of(value) });
  await expect(write('a b', 1)).rejects.toThrow(/without spaces/);
  await expect(write('a', Number.NaN)).rejects.toThrow(/finite/);
});
