import { spawnSync } from 'node:child_process';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { expect, test } from 'vitest';
import { readModelFile } from '../../src/models/model-file';
import { modelPath } from '../../src/models/model-path';
import { Random } from '../../src/nn';
import { ROOT, scratch } from '../support';
import { REPORT_PEAK } from './shell';

const path = scratch();

/** Words follow Zipf's law over the whole vocabulary, so that the folded table fills up. */
async function peakMegabytes(rows, meanWords) {
  const words = (await readModelFile(modelPath('en'))).vocabulary
    .split('\n')
    .filter((word) => /^\w+$/.test(word));
  const random = new Random(1);
  function* lines() {
    yield 'id,text\n';
    for (let id = 0; id < rows; id++) {
      const length = Math.ceil(-meanWords * Math.log(1 - random.unit()));
      yield `${id},${Array.from({ length }, () => words[Math.floor(words.length ** random.unit()) - 1]).join(' ')}\n`;
    }
  }
  await pipeline(lines(), createWriteStream(path('in.csv')));
  const command = [
    join(ROOT, 'dist/cli/main.js'),
    'score',
    path('in.csv'),
    '-o',
    path('out.csv'),
    '--device',
    'cpu',
    '--threads',
    '2',
  ];
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--import', REPORT_PEAK, ...command], {
    encoding: 'utf8',
  });
  expect([status, stderr]).toEqual([
    0,
    expect.stringContaining(`scored ${rows.toLocaleString('en-US')} rows`),
  ]);
  return (Number(stdout) * 1024) / 1e6;
}

test.each([130, 8])('score holds memory flat over rows of about %i words', async (meanWords) => {
  const [small, large] = [await peakMegabytes(100_000, meanWords), await peakMegabytes(1_000_000, meanWords)];
  console.log(
    `${meanWords} words: ${small.toFixed(0)} MB for 100,000 rows, ${large.toFixed(0)} MB for 1,000,000`,
  );
  expect(large).toBeLessThan(300);
  expect(large).toBeLessThan(1.2 * small);
});
