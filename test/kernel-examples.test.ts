import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { example, ROOT } from './support';

const hasTfjs = process.env.CI || existsSync(join(ROOT, 'bench/node_modules/@tensorflow/tfjs'));

test.runIf(hasTfjs).each(['bilstm', 'attention', 'tree', 'mmd', 'similarity'])(
  'the %s example agrees with tfjs',
  (name) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, [example(`kernels/${name}.mjs`)], {
      encoding: 'utf8',
    });
    expect(status, stderr).toBe(0);
    expect(stdout).toMatch(/ms on .* ms in tfjs/);
  },
);
