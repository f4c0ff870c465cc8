// Installs the package as users do, outside the checkout. The git trial takes what is committed.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { beforeAll, describe, expect, test } from 'vitest';
import { example, ROOT, scratch } from './support';

const path = scratch();
const run = (cwd, command, args, env = {}) =>
  execFileSync(command, args, {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
    env: { ...process.env, ...env },
  }).trim();

const JOB = `(async () => {
  const { model } = await adapt({ target: await readDataset('kettles.csv'), method: 'ac-bilstm', epochs: 1 });
  await model.save('kettles.model');
  const [mention] = await (await load()).predictAspects('Lovely food');
  console.log((await (await load('kettles.model')).predict('awful')).label, mention.aspect);
})();`;
const PROGRAMS = {
  'job.mjs': `import { adapt, load, readDataset } from 'sentishift';\n${JOB}`,
  'job.cjs': `const { adapt, load, readDataset } = require('sentishift');\n${JOB}`,
};
const BANNER = "const require = (await import('node:module')).createRequire(import.meta.url);";

/** Node's own builds, as they are published on npm. */
function node(version, arch = 'x64') {
  const folder = join(ROOT, '.cache/node', `${version}-${arch}`);
  const binary = join(folder, `node_modules/node-linux-${arch}/bin/node`);
  if (!existsSync(binary))
    run(ROOT, 'npm', ['install', '--force', '--prefix', folder, `node-linux-${arch}@${version}`]);
  return binary;
}

function install(name, args, env) {
  mkdirSync(path(name));
  writeFileSync(path(`${name}/package.json`), '{}');
  run(path(name), 'npm', ['install', '--no-audit', '--no-fund', ...args], env);
  cpSync(example('kettles.csv'), path(`${name}/kettles.csv`));
  for (const [file, program] of Object.entries(PROGRAMS)) writeFileSync(path(`${name}/${file}`), program);
  const bundling = {
    entryPoints: [path(`${name}/job.mjs`)],
    bundle: true,
    platform: 'node',
    logLevel: 'error',
  };
  buildSync({ ...bundling, outfile: path(`${name}/out/bundle.cjs`) });
  buildSync({ ...bundling, outfile: path(`${name}/out/bundle.mjs`), format: 'esm', banner: { js: BANNER } });
}

const INSTALLS = {
  tarball() {
    run(ROOT, 'npm', ['pack', '--pack-destination', path()]);
    install('tarball', ['--ignore-scripts', path(readdirSync(path()).find((name) => name.endsWith('.tgz')))]);
  },
  git: () =>
    install('git', [`git+file://${ROOT}`], {
      npm_config_nodedir: dirname(dirname(process.execPath)),
      JOBS: 'max',
    }),
};

describe.each(Object.keys(INSTALLS))('from the %s', (name) => {
  beforeAll(INSTALLS[name], 900_000);

  test.each([20, 22, 24])('the main job runs on Node %i, with nothing else on the path', (version) => {
    const env = { PATH: dirname(node(version)) };
    expect(run(path(name), 'node', ['--version'], env)).toMatch(`v${version}.`);
    for (const file of [...Object.keys(PROGRAMS), 'out/bundle.cjs', 'out/bundle.mjs'])
      expect(run(path(name), 'node', [file], env), file).toBe('negative food');
    const command = (...args) => run(path(name), 'node_modules/.bin/sentishift', args, env);
    command('score', 'kettles.csv', '-m', 'kettles.model', '-o', 'scored.xlsx');
    expect(
      JSON.parse(command('eval', 'scored.xlsx', '--label-column', 'label', '--json')).accuracy,
    ).toBeGreaterThan(0.7);
    expect(command('doctor')).toContain(name === 'git' ? 'build/Release' : 'prebuilds/linux-x64');
  });
});

test('a bundle that has left node_modules behind needs only the models and the addon', () => {
  cpSync(path('tarball/out'), path('alone'), { recursive: true });
  for (const name of ['models', 'prebuilds'])
    cpSync(path(`tarball/node_modules/sentishift/${name}`), path(`alone/home/${name}`), { recursive: true });
  symlinkSync(example('kettles.csv'), path('alone/kettles.csv'));
  expect(() => run(path('alone'), process.execPath, ['bundle.cjs'])).toThrow(/SENTISHIFT_HOME/);
  expect(run(path('alone'), process.execPath, ['bundle.cjs'], { SENTISHIFT_HOME: 'home' })).toBe(
    'negative food',
  );
});

test.each(['x64', 'arm64'])('the %s prebuild asks for no more than glibc 2.17', (arch) => {
  const needs = run(path('tarball/node_modules/sentishift'), 'readelf', [
    '--version-info',
    `prebuilds/linux-${arch}/sentishift.glibc.node`,
  ]);
  expect(needs).not.toMatch(/GLIBCXX/);
  expect(Math.max(...needs.match(/(?<=GLIBC_2\.)\d+/g))).toBeLessThanOrEqual(17);
});

test('the arm64 prebuild scores, under qemu', () => {
  const program =
    "require('sentishift').load('en').then(async (model) => console.log(process.arch, model.precision, (await model.predict('awful')).label))";
  const args = ['-L', '/usr/aarch64-linux-gnu', node(20, 'arm64'), '-e', program];
  expect(run(path('tarball'), 'qemu-aarch64', args)).toBe('arm64 int8 negative');
});

test('the CUDA addon is built in one step', () => {
  const PATH = `${process.env.PATH}:${join(ROOT, '.cache/cuda/bin')}`;
  const addon = path('tarball/node_modules/sentishift/prebuilds/cuda/sentishift-cuda.node');
  // A checkout that has built one packs it.
  rmSync(addon, { force: true });
  run(path('tarball'), 'npm', ['explore', 'sentishift', '--', 'npm', 'run', 'build:cuda'], { PATH });
  expect(existsSync(addon)).toBe(true);
});
