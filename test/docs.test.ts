import { execSync, spawn, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../scripts/free-port';
import { MAIN, start, TESTS_REDIS } from './cli/shell';
import { ROOT, scratch } from './support';

const path = scratch();
const pages = [
  'README.md',
  'models/README.md',
  ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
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
    for (const [, line] of code.matchAll(/^npx sentishift (.*)$/gm)) succeed([MAIN, ...line.split(' ')]);
  },
);

/** The lines of the console block that has `word`, with `from` replaced. */
function consoleLines(word, from, to) {
  const [, code] = blocks('console').find(([, code]) => code.includes(word));
  return [...code.replaceAll(from, to).matchAll(/^\$ (?:npx sentishift )?([^#\n]*)/gm)].map(([, line]) =>
    line.trim(),
  );
}

test('the server answers the request that is shown', async () => {
  const [serve, curl] = consoleLines('sentishift serve', '3000', await freePort());
  await start(serve.split(' ')).said(/Listening/);
  expect(JSON.parse(execSync(`${curl} --silent --noproxy '*'`)).predictions[0].label).toBe('negative');
});

test.runIf(TESTS_REDIS)('the queue runs as it is shown', async () => {
  const port = await freePort();
  const redis = spawn('redis-server', ['--port', port, '--bind', '127.0.0.1', '--save', '']);
  onTestFinished(() => void redis.kill());
  await new Promise((ready) => redis.stdout.on('data', (chunk) => chunk.includes('Ready') && ready()));
  cpSync(join(ROOT, 'models/en.safetensors'), path('kettles.safetensors'));
  cpSync(path('examples/kettles-test.csv'), path('reviews.csv'));
  rmSync(path('scored.csv'), { force: true });
  const [worker, score] = consoleLines('sentishift worker', 'queue.example:6379', `127.0.0.1:${port}`);
  start(worker.split(' '), { cwd: path() });
  succeed([MAIN, ...score.split(' ')]);
  expect(readFileSync(path('scored.csv'), 'utf8')).toMatch(/,negative,0\.\d+,\n/);
});

test.each(pages)('the links in %s lead to files and headings', (page) => {
  const leadsNowhere = ([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    if (!existsSync(join(ROOT, target))) return true;
    const slug = (heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .trim()
        .replaceAll(' ', '-');
    return (
      anchor &&
      !read(target)
        .match(/^#+ .*/gm)
        .map(slug)
        .includes(anchor)
    );
  };
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)];
  expect(links.filter(leadsNowhere).map(([link]) => link)).toEqual([]);
});
