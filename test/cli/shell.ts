import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../support';

export const MAIN = join(ROOT, 'dist/cli/main.js');

/** Runs commands in the scratch folder that `path` names. */
export function shellIn(path) {
  function run(args, { input, env } = {}) {
    return spawnSync(process.execPath, [MAIN, ...args], {
      input,
      cwd: path(),
      encoding: 'utf8',
      env: { ...process.env, ...env },
    });
  }

  function succeed(...args) {
    const { status, stdout, stderr } = run(args);
    expect(status, stderr).toBe(0);
    return stdout;
  }

  function write(name, content) {
    writeFileSync(
      path(name),
      Array.isArray(content) ? content.map((row) => JSON.stringify(row)).join('\n') : content,
    );
    return name;
  }

  return { run, succeed, write };
}
