import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ROOT, scratch } from './support';

const path = scratch();
const pages = [
  'README.md',
  'models/README.md',
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocks = (language) =>
  pages.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, code]) => [
      page,
      code,
    ]),
  );

beforeAll(() => {
  mkdirSync(path('node_modules'));
  symlinkSync(ROOT, path('node_modules/sentishift'));
  for (const name of ['fastify', 'express'])
    symlinkSync(join(ROOT, 'node_modules', name), path(`node_modules/${name}`));
  cpSync(join(ROOT, 'examples'), path('examples'), { recursive: true });
});

function succeed(args) {
  const { status, stderr } = spawnSync(process.execPath, args, { cwd: path(), encoding: 'utf8' });
  expect(status, stderr).toBe(0);
}

test.each(blocks('js'))('program %# in %s runs', (_, code) => succeed(['--input-type=module', '-e', code]));

test.each(blocks('sh').filter(([, code]) => code.includes('npx sentishift')))(
  'the commands in %s run',
  (_, code) => {
    for (const [, line] of code.matchAll(/^npx sentishift (.*)$/gm))
      succeed([join(ROOT, 'dist/cli/main.js'), ...line.split(' ')]);
  },
);

test.each(pages)('the links in %s lead to files', (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});
