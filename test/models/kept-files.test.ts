// Files that stand for those which users have saved. They are never made again.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { load } from '../../src';
import { ARCHITECTURES } from '../../src/models/model-data';
import { parserPath } from '../../src/models/model-path';
import { ROOT } from '../support';
import { tryMutants } from './mutants';

const FOLDER = join(ROOT, 'test/fixtures/models');
const names = readdirSync(FOLDER).flatMap((name) => name.match(/.*(?=\.safetensors$)/) ?? []);

test('every architecture has one', () =>
  expect(names).toEqual(expect.arrayContaining([...ARCHITECTURES, 'encoder'])));

test.each(names)('%s loads, and answers as it did', async (name) => {
  const model = await load(join(FOLDER, `${name}.safetensors`), { precision: 'fp32' });
  const close = (_, value) => (typeof value === 'number' ? expect.closeTo(value, 3) : value);
  for (const { text, answer } of JSON.parse(readFileSync(join(FOLDER, `${name}.json`), 'utf8'), close))
    expect(await (model.knowsAspects ? model.predictAspects(text) : model.predict(text))).toEqual(answer);
});

test('the bundled parser stands for saved parsers; before replacing it, copy it among the others', () =>
  expect(
    createHash('sha256')
      .update(readFileSync(parserPath('en')))
      .digest('hex')
      .slice(0, 16),
  ).toBe('e09c32dd91961241'));

test('a file that is changed under a good checksum is refused, or works', async () => {
  const { refused, worked } = await tryMutants(300);
  expect(Math.min(refused, worked)).toBeGreaterThan(20);
});
