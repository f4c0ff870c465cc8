import { expect, test } from 'vitest';
import { Random } from '../../src/nn';
import { word2vec } from '../../src/training/word2vec';
import { failure } from '../support';

const TOPICS = ['kettle lid spout boils water'.split(' '), 'novel plot author chapter page'.split(' ')];
const random = new Random(1);
const texts = Array.from({ length: 3000 }, (_, i) =>
  Array.from({ length: 12 }, () => TOPICS[i % 2][random.below(5)]).join(' '),
);
const options = { embeddingSize: 19, epochs: 3 };

test("each word's nearest neighbours are those of its topic", async () => {
  const { words, width, values } = await word2vec([texts, ['rare']], options);
  expect(words.toSorted()).toEqual(TOPICS.flat().sort());
  const vector = (word) => values.subarray(words.indexOf(word) * width, (words.indexOf(word) + 1) * width);
  const distance = (a, b) => Math.hypot(...vector(a).map((value, i) => value - vector(b)[i]));
  for (const topic of TOPICS) {
    for (const word of topic) {
      expect(
        words
          .toSorted((a, b) => distance(word, a) - distance(word, b))
          .slice(0, 5)
          .sort(),
      ).toEqual(topic.toSorted());
    }
  }
});

test('the same seed gives the same vectors with any number of threads', async () => {
  expect(await word2vec([texts], { ...options, threads: 3 })).toEqual(
    await word2vec([texts], { ...options, threads: 1 }),
  );
});

test('too little text is an error', () =>
  expect(word2vec([['a b c']])).rejects.toEqual(failure('INVALID_DATA', /more text/)));
