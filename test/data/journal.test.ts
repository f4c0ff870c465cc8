import { expect, test } from 'vitest';
import { digest } from '../../src/data/journal';

test('questions that differ only in where a text ends, or in a type, have different digests', () => {
  const questions = [
    ['ab', 'c'],
    ['a', 'bc'],
    ['abc'],
    ['abc', ''],
    [3],
    ['3'],
    [{ a: 'bc' }],
    ['\ud800'],
    ['\ud801'],
  ];
  expect(new Set(questions.map(digest)).size).toBe(questions.length);
});
