import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { scratch } from '../support';
import { MAIN, manyReviews, shellIn, start, until } from './shell';

const path = scratch();
const { run, succeed, write } = shellIn(path);
const hidden = () => readdirSync(path()).filter((name) => name.startsWith('.'));
const journal = () => hidden().find((name) => name.endsWith('resume'));
const text = (name) => readFileSync(path(name), 'utf8');
const REVIEWS = manyReviews(20_000);

async function killMidway(args) {
  const { child, ended } = start([...args, '--threads', '1'], { cwd: path() });
  await until(() => journal() && statSync(path(journal())).size > 30_000);
  child.kill('SIGKILL');
  await ended;
}

test.each([
  ['score', 'out.csv.gz'],
  ['aspects', 'mentions.csv.gz'],
])('%s resumes after a kill, with no row lost or doubled', async (command, output) => {
  write('in.csv', REVIEWS);
  succeed(command, 'in.csv', '-o', 'whole.csv');
  await killMidway([command, 'in.csv', '-o', output]);
  expect(existsSync(path(output))).toBe(false);
  appendFileSync(path(journal()), '0123 [["torn');
  expect(run([command, 'in.csv', '-o', output]).stderr).toMatch(/resumed after [\d,]+ rows/);
  expect(gunzipSync(readFileSync(path(output))).toString()).toBe(text('whole.csv'));
  expect(hidden()).toEqual([]);
});

test.each([
  ['text', REVIEWS.replace('terrible', 'lovely!!'), []],
  ['model', REVIEWS, ['-m', 'zh']],
  ['precision', REVIEWS, ['--precision', 'bf16']],
])('old results are not used for another %s', async (_, content, flags) => {
  await killMidway(['score', write('in.csv', REVIEWS), '-o', 'out.csv']);
  expect(run(['score', write('in.csv', content), '-o', 'out.csv', ...flags]).stderr).toMatch(
    /scored 20,000 rows(?!.*resumed)/,
  );
});

test('score resumes after running out of room', () => {
  write('in.csv', REVIEWS);
  succeed('score', 'in.csv', '-o', 'whole.csv');
  const limited = `trap "" XFSZ; ulimit -f 2000; exec "$0" "$1" score in.csv -o full.csv`;
  const { status, stderr } = spawnSync('bash', ['-c', limited, process.execPath, MAIN], {
    cwd: path(),
    encoding: 'utf8',
  });
  expect([status, stderr, existsSync(path('full.csv'))]).toEqual([
    2,
    expect.stringMatching(/cannot write full.csv/),
    false,
  ]);
  expect(run(['score', 'in.csv', '-o', 'full.csv']).stderr).toMatch(/resumed after/);
  expect(text('full.csv')).toBe(text('whole.csv'));
});

test.each([
  [['train', 'source.jsonl']],
  [['adapt', '--source', 'source.jsonl', '--target', 'target.jsonl', '--method', 'gds']],
])('%j resumes after a kill, and gives the very same model', async (command) => {
  const rows = (count, cue) =>
    Array.from({ length: count }, (_, i) => ({
      text: `${cue}${i % 2} w${i} ${'and so on '.repeat(12)}`,
      label: `class ${(i + Number(i % 7 === 0)) % 2}`,
    }));
  write('source.jsonl', rows(600, 'cue'));
  write('target.jsonl', rows(60, 'other cue'));
  const args = [...command, ...'--vectors none --epochs 16 --threads 1 -o'.split(' ')];
  succeed(...args, 'whole.model');
  const { child, ended } = start([...args, 'resumed.model'], { cwd: path() });
  await until(() => journal() && existsSync(path(`${journal()}/0`)));
  child.kill('SIGKILL');
  await ended;
  expect(run([...args, 'resumed.model']).stderr).toMatch(/resumed an interrupted run/);
  expect(readFileSync(path('resumed.model')).equals(readFileSync(path('whole.model')))).toBe(true);
  expect(hidden()).toEqual([]);
});
