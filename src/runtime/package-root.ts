import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';

/** In a bundle this file has moved, so the installed package is looked for from the bundle's own folder. */
function findRoot(): string {
  if (process.env.SENTISHIFT_HOME) return resolve(process.env.SENTISHIFT_HOME);
  const here = typeof __dirname === 'string' ? __dirname : dirname(resolve(process.argv[1] ?? 'none'));
  const above = join(here, '..', '..');
  const installed = createRequire(join(here, 'none')).resolve.paths('sentishift') ?? [];
  const roots = [above, ...installed.map((folder) => join(folder, 'sentishift'))];
  return roots.find((root) => existsSync(join(root, 'models/en-aspects.safetensors'))) ?? above;
}

/** The folder that holds the bundled models and the addons. */
export const PACKAGE_ROOT = findRoot();

/** A bundler leaves this one alone. */
export const loadNative = createRequire(join(PACKAGE_ROOT, 'none'));
