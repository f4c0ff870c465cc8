import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { checkWritable, replaceFile } from '../../src/data/replace-file.js';
import { scratch } from './scratch.js';

const folderOf = (path: string): string[] => fs.readdirSync(dirname(path));
const module = `require(${JSON.stringify(resolve('src/data/replace-file.ts'))})`;

it('replaces a file and keeps its mode', async () => {
  const path = scratch('a', 'old');
  fs.chmodSync(path, 0o660);
  await replaceFile(path, ['n', Buffer.from('ew')]);
  expect([fs.readFileSync(path, 'utf8'), fs.statSync(path).mode & 0o777, folderOf(path)]).toEqual([
    'new',
    0o660,
    ['a'],
  ]);
});

it('leaves the old file alone after a failure, an abort or an exit', async () => {
  const path = scratch('a', 'old');
  const controller = new AbortController();
  function* chunks(then: () => void) {
    yield 'new';
    then();
  }
  await expect(
    replaceFile(
      path,
      chunks(() => JSON.parse('')),
    ),
  ).rejects.toThrow(SyntaxError);
  const aborted = replaceFile(
    path,
    chunks(() => controller.abort()),
    controller.signal,
  );
  await expect(aborted).rejects.toMatchObject({ code: 'ABORTED' });
  const script = `${module}.replaceFile(process.argv[1], (function* () { yield 'new'; process.exit(); })())`;
  execFileSync(process.execPath, ['--import', 'tsx', '-e', script, path]);
  expect([fs.readFileSync(path, 'utf8'), folderOf(path)]).toEqual(['old', ['a']]);
});

it.each(['old', undefined])('writes through a link to a file that holds %s', async (content) => {
  const [path, link] = [scratch('a', content), scratch('link')];
  fs.symlinkSync(path, link);
  await replaceFile(link, ['new']);
  expect([fs.readFileSync(path, 'utf8'), fs.lstatSync(link).isSymbolicLink()]).toEqual(['new', true]);
});

it('writes into a named pipe instead of replacing it', async () => {
  const path = scratch('pipe');
  execFileSync('mkfifo', [path]);
  const [read] = await Promise.all([fs.promises.readFile(path, 'utf8'), replaceFile(path, ['new'])]);
  expect([read, fs.statSync(path).isFIFO()]).toEqual(['new', true]);
});

it('appends to the file that standard output was sent to', () => {
  const path = scratch('log', 'old ');
  const log = fs.openSync(path, 'a');
  const script = `${module}.replaceFile('/dev/stdout', ['new'])`;
  execFileSync(process.execPath, ['--import', 'tsx', '-e', script], { stdio: ['ignore', log, 'inherit'] });
  fs.closeSync(log);
  expect(fs.readFileSync(path, 'utf8')).toBe('old new');
});

it('checks a path without writing', async () => {
  const path = scratch('a');
  await checkWritable(path);
  expect(folderOf(path)).toEqual([]);
  await expect(checkWritable(join(path, 'b'))).rejects.toThrow(/cannot write .*: its folder does not exist/);
  await expect(checkWritable(dirname(path))).rejects.toMatchObject({ code: 'FILE_ACCESS' });
});
