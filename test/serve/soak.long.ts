import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { hammer } from '../../scripts/wrk';
import { readDataset } from '../../src';
import { start } from '../cli/shell';
import { example, ROOT } from '../support';

test('serve holds its memory flat for ten minutes, and fails no request', async () => {
  const reviews = (await readDataset(example('kettles.csv'))).map(({ text }) => text);
  const texts = Array.from(
    { length: 4000 },
    (_, i) => `${reviews.slice(i % 150, (i % 150) + 1 + (i % 11)).join(' ')} No${i}`,
  );
  const [, url] = await start(['serve', '--port', '0']).said(/Listening on (\S+)/);
  const loads = [
    ['predict', texts.map((text) => ({ texts: [text] })), 48],
    ['aspects', texts.map((text) => ({ text })), 8],
    ['explain', reviews.map((text) => ({ text })), 4],
  ];
  const megabytes = [];
  for (let minute = 0; minute < 10; minute++) {
    for (const [route, bodies, seconds] of loads)
      expect((await hammer(`${url}/${route}`, bodies, seconds)).failed).toBe(0);
    const metrics = await (await fetch(`${url}/metrics`)).text();
    megabytes.push(Math.round(metrics.match(/^process_resident_memory_bytes (\d+)/m)[1] / 1e6));
  }
  console.log(`MB after each minute: ${megabytes.join(', ')}`);
  expect(Math.max(...megabytes.slice(5))).toBeLessThan(1.1 * Math.max(...megabytes.slice(0, 5)));
});

test('memory is flat over 200 loads and closes', () => {
  const program = `(async () => {
    for (let i = 1; i <= 200; i++) {
      const model = await require('sentishift').load();
      await Promise.all([model.predict(['Great food', '很好']), model.predictAspects('Great food'), model.explain('Great food')]);
      await model.close();
      if (i % 20 === 0) console.log(Math.round(process.memoryUsage.rss() / 1e6));
    }
  })()`;
  const megabytes = spawnSync(process.execPath, ['-e', program], { cwd: ROOT, encoding: 'utf8' })
    .stdout.trim()
    .split('\n')
    .map(Number);
  console.log(`MB after each 20 loads: ${megabytes.join(', ')}`);
  expect(megabytes).toHaveLength(10);
  expect(Math.max(...megabytes.slice(5))).toBeLessThan(1.2 * Math.max(...megabytes.slice(0, 5)));
});
