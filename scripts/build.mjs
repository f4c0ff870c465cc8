// Installs and builds whatever is missing or stale. Plain JavaScript, since it runs before anything is installed.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

function run(command) {
  // Only the program that is started afterwards should write to stdout.
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

function changedAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return Math.max(0, ...readdirSync(path).map((name) => changedAt(join(path, name))));
}

const isStale = (product, ...sources) => changedAt(product) < Math.max(...sources.map(changedAt));

if (isStale('node_modules/.package-lock.json', 'package-lock.json')) {
  run('npm ci --include=dev --ignore-scripts --no-audit --no-fund');
}

const nativeSources = readdirSync('native')
  .filter((name) => name !== 'test' && name !== 'cuda')
  .map((name) => join('native', name));
if (isStale('build/Release/sentishift.node', 'binding.gyp', ...nativeSources)) {
  console.error('Compiling the native addon...');
  // Most installs of Node come with its headers, which saves node-gyp a download.
  const prefix = dirname(dirname(process.execPath));
  if (existsSync(join(prefix, 'include/node/node_api.h'))) process.env.npm_config_nodedir ??= prefix;
  process.env.MAKEFLAGS ??= '--silent';
  run('node node_modules/node-gyp/bin/node-gyp.js configure build --jobs max --loglevel warn');
  // Or a change that needed no compiling would leave it stale.
  utimesSync('build/Release/sentishift.node', new Date(), new Date());
}

if (isStale('dist/index.js', 'src', 'tsconfig.json', 'tsconfig.build.json')) {
  rmSync('dist', { recursive: true, force: true });
  run('npm run --silent prepare');
}
