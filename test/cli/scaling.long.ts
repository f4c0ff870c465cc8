import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import writeXlsx from 'write-excel-file/node';
import { scratch } from '../support';
import { MAIN, REPORT_PEAK } from './shell';

const path = scratch();
const sentence = (i) =>
  `The lid of number ${i} is ${i % 2 ? 'great' : 'awful'}, and the food came on a day. `;
const rows = (count) => Array.from({ length: count }, (_, i) => sentence(i).repeat(4));
const oneText = (count) => `${rows(count / 64).join('')}\n`;

/** Each makes an input of a size, of which 20,000 is usual. */
const CASES = [
  ['score', 'rows.json', (count) => JSON.stringify(rows(count).map((text) => ({ text })))],
  ['score', 'rows.xlsx', (count) => writeXlsx([['text'], ...rows(count).map((text) => [text])]).toBuffer()],
  [
    'score',
    'rows.parquet',
    (count) => Buffer.from(parquetWriteBuffer({ columnData: [{ name: 'text', data: rows(count) }] })),
  ],
  ['score', 'text.txt', oneText],
  ['score', 'cell.csv', (count) => `id,text\n1,"${rows(count / 64).join('\n""')}"\n`],
  ['aspects', 'rows.txt', (count) => rows(count / 4).join('\n')],
  ['aspects', 'text.txt', oneText],
];

// This checks the order of growth, which is 100 if it is quadratic. It is no test of speed.
test.each(CASES)('%s on %s grows no faster than its input', async (command, name, make) => {
  async function measure(count) {
    writeFileSync(path(name), await make(count));
    const args = ['--import', REPORT_PEAK, MAIN, command, name, '-o', 'out.csv', '--device', 'cpu'];
    const start = performance.now();
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: path(), encoding: 'utf8' });
    expect([status, stderr]).toEqual([0, expect.not.stringMatching(/could not/)]);
    return [(performance.now() - start) / 1000, (Number(stdout) * 1024) / 1e6];
  }
  const [small, large] = [await measure(20_000), await measure(200_000)];
  console.log(
    command,
    name,
    ...[small, large].map(([seconds, megabytes]) => `${seconds.toFixed(1)} s ${megabytes.toFixed(0)} MB;`),
  );
  for (const i of [0, 1]) expect(large[i]).toBeLessThan(15 * small[i]);
});
