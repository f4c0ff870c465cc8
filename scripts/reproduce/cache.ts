import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { addonPath } from '../../src/runtime/addon.js';
import { getDevice } from '../../src/runtime/get-device.js';
import { PACKAGE_ROOT } from '../../src/runtime/package-root.js';

/** Results are kept under a digest of all that they depend on, so a stopped run resumes and a stale one is unused. */
export function cacheFolder(inputs: unknown): string {
  const hash = createHash('sha256').update(JSON.stringify([inputs, getDevice().name]));
  const files = ['src', 'models', 'scripts/reproduce', 'scripts/bundled'].flatMap((folder) =>
    readdirSync(join(PACKAGE_ROOT, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.(ts|safetensors)$/.test(name))
      .map((name) => join(PACKAGE_ROOT, folder, name)),
  );
  for (const file of [...files.sort(), addonPath()]) hash.update(readFileSync(file));
  const folder = join(PACKAGE_ROOT, '.cache', 'reproduce', hash.digest('hex').slice(0, 16));
  mkdirSync(folder, { recursive: true });
  return folder;
}

export async function cached<T>(path: string, compute: () => Promise<T>): Promise<T> {
  if (!existsSync(path)) writeFileSync(path, JSON.stringify(await compute()));
  return JSON.parse(readFileSync(path, 'utf8'));
}
