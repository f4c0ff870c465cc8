// The part of node_modules that the tests and the benchmark need.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { filesUnder, type Item } from './archive.js';

/** These only build, lint, handle CSS or drive a browser. Any other dependency, a new one too, goes into the kit. */
const UNUSED_PACKAGES =
  /^(@biomejs\/|@types\/|lightningcss|(typescript|cmake-js|node-gyp|node-addon-api|playwright-core)$)/;
/** Types, manuals, builds for browsers, and the packages' own tests. */
const UNUSED_FILES =
  /\.(map|[cm]?ts|md|png|extendscript\.js|(full|core|mini)\.min\.js)$|\/(tests?|__fixtures__|examples|benchmarks?)\//;

function installedFor(folder: string, name: string): string | undefined {
  const path = join(folder, 'node_modules', name);
  if (existsSync(path)) return path;
  return folder === '.' ? undefined : installedFor(join(folder, '..'), name);
}

export function packageFiles(): string[] {
  const folders = new Set(['.']);
  for (const folder of folders) {
    const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const names = Object.keys({
      ...manifest.dependencies,
      ...manifest.optionalDependencies,
      ...(folder === '.' && manifest.devDependencies),
    });
    for (const name of names.filter((name) => !UNUSED_PACKAGES.test(name))) {
      // An optional dependency for another platform is not installed.
      const path = installedFor(folder, name);
      if (path) folders.add(path);
    }
  }
  folders.delete('.');
  return [...new Set([...folders].flatMap(filesUnder))].filter((file) => !UNUSED_FILES.test(file));
}

/** tfjs installs 300 MB, so this takes only the files that loading it reads. */
export function tfjsFiles(): Item[] {
  const program = `
    require('@tensorflow/tfjs');
    require('@tensorflow/tfjs-backend-wasm');
    console.log(JSON.stringify(Object.keys(require.cache)));`;
  const { status, stdout } = spawnSync(process.execPath, ['--eval', program], {
    cwd: 'bench',
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error('tfjs does not load; run "npm ci --prefix bench --ignore-scripts"');

  const installed = realpathSync('bench/node_modules');
  const loaded: string[] = JSON.parse(stdout);
  const manifests = loaded.map((file) =>
    file.replace(/^(.*\/node_modules\/(@[^/]+\/)?[^/]+\/).*/, '$1package.json'),
  );
  const wasm = filesUnder(join(installed, '@tensorflow/tfjs-backend-wasm/dist')).filter((file) =>
    file.endsWith('.wasm'),
  );
  return [...new Set([...loaded, ...manifests, ...wasm])].map((from) => ({
    from,
    to: join('bench/node_modules', relative(installed, from)),
  }));
}
