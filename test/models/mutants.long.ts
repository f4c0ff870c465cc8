import { expect, test } from 'vitest';
import { tryMutants } from './mutants';

test('10,000 mutated model files give no crash or hang', async () => {
  const tally = await tryMutants(10_000);
  console.log(tally);
  expect(Math.min(tally.refused, tally.worked)).toBeGreaterThan(1000);
});
