import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { ROOT } from '../support';

export const MAIN = join(ROOT, 'dist/cli/main.js');
/** CI must have Redis, so there its tests fail without it. */
export const TESTS_REDIS = Boolean(process.env.CI) || spawnSync('redis-server', ['--version']).status === 0;
/** For `node --import`: prints the peak memory, in KiB. */
export const REPORT_PEAK =
  'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';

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

/** Starts a command, which is killed when its test ends. `said` waits for its stderr to match. */
export function start(args, options = {}) {
  const child = spawn(process.execPath, [MAIN, ...args], options);
  onTestFinished(() => void child.kill('SIGKILL'));
  let stderr = '';
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  return {
    child,
    ended: once(child, 'close').then(([status]) => ({ status, stderr })),
    said: (pattern) => until(() => stderr.match(pattern)),
  };
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 5 });

/** A CSV file's text, in which every row differs. */
export function manyReviews(rows) {
  const line = (_, i) =>
    `${i},${i % 3 ? 'wonderful' : 'terrible'} number ${i} ${'and it came on a day '.repeat(4 + (i % 9))}\n`;
  return `id,text\n${Array.from({ length: rows }, line).join('')}`;
}
