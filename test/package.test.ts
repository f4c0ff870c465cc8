import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ROOT } from './support';

/** Runs in a process of its own against the built package, and must end by itself. */
function node(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: ROOT,
    encoding: 'utf8',
    timeout: 50_000,
  });
  expect([status, stderr]).toEqual([0, '']);
  return stdout.trim();
}

test('import and require give the same package', () => {
  const program = `
    import { createRequire } from 'node:module';
    import { adapt, evaluate, load, readDataset, train } from 'sentishift';
    import { Pass, fit } from 'sentishift/nn';
    const require = createRequire(process.cwd() + '/');
    console.log(require('sentishift').load === load, require('sentishift/nn').Pass === Pass, (await (await load()).predict('wonderful')).label);`;
  expect(node('--input-type=module', '-e', program)).toBe('true true positive');
});

test('workers can score side by side, and be ended in the middle of their work', () => {
  const program = `
    const { Worker } = require('node:worker_threads');
    const { once } = require('node:events');
    const job = \`require('sentishift').load('en').then(async (model) => {
      model.predict(Array(50000).fill('it works well enough '.repeat(20)));
      require('node:worker_threads').parentPort.postMessage((await model.predict('terrible')).label);
    })\`;
    async function round() {
      const worker = new Worker(job, { eval: true });
      const [label] = await once(worker, 'message');
      await worker.terminate();
      return label;
    }
    (async () => {
      for (let i = 0; i < 3; i++) console.log(...(await Promise.all([round(), round()])));
    })();`;
  expect(node('-e', program).split(/\s/)).toEqual(Array(6).fill('negative'));
});

test('the process can exit in the middle of scoring', () => {
  const program = `require('sentishift').load().then((model) => {
    model.predict(Array(100000).fill('it works well '.repeat(50))).then(() => console.log('finished'));
    setTimeout(() => { console.log('leaving'); process.exit(0); }, 50);
  })`;
  expect(node('-e', program)).toBe('leaving');
});

test('a model that is dropped without close is freed', () => {
  const program = `
    const { native } = require('sentishift/nn').getDevice();
    (async () => {
      await require('sentishift').load('en').then((model) => model.predict('good'));
      const held = native.bytesInUse();
      for (let i = 0; i < 100 && native.bytesInUse() > 0; i++) {
        gc();
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
      console.log(held > 1e6, native.bytesInUse());
    })();`;
  expect(node('--expose-gc', '-e', program)).toBe('true 0');
});

test('models that are dropped one after another do not pile up', () => {
  const program = `
    (async () => {
      for (let i = 0; i < 40; i++) await (await require('sentishift').load('en')).predict('good');
      console.log(process.resourceUsage().maxRSS / 1024);
    })();`;
  expect(Number(node('-e', program))).toBeLessThan(600);
});

test('the quick start prints accuracy before and after', () => {
  const [before, after] = [...node('examples/quick-start.mjs').matchAll(/adapting: ([\d.]+)%/g)].map(
    ([, figure]) => Number(figure),
  );
  expect(Math.min(before, after)).toBeGreaterThan(72);
});

test('it runs on one allowed core, and counts only that', () => {
  const program = `require('sentishift').load('en').then(async (model) => console.log(model.threads, (await model.predict('awful')).label))`;
  const [core] = readFileSync('/proc/self/status', 'utf8').match(/(?<=Cpus_allowed_list:\s*)\d+/);
  expect(
    spawnSync('taskset', ['-c', core, process.execPath, '-e', program], { cwd: ROOT, encoding: 'utf8' })
      .stdout,
  ).toBe('1 negative\n');
});

test('loading and scoring write nothing, and importing loads no server or file library', () => {
  const program = `require('sentishift').load().then(async (model) => {
    await Promise.all([model.predict('awful'), model.predictAspects('awful food')]);
    console.log([...new Set(Object.keys(require.cache).join().match(/(?<=node_modules.)[\\w-]+/g))].sort().join());
  })`;
  const permission = process.allowedNodeEnvironmentFlags.has('--permission')
    ? '--permission'
    : '--experimental-permission';
  expect(node(permission, '--allow-fs-read=*', '--allow-addons', '--no-warnings', '-e', program)).toBe(
    'node-gyp-build,valibot',
  );
});

test('the event loop keeps turning under a bulk job', () => {
  const program = `require('sentishift').load('en').then(async (model) => {
    let turns = 0;
    const turn = () => setImmediate(() => turn(turns++)).unref();
    const done = model.predict(Array(20000).fill('it works well '.repeat(30)));
    turn();
    await done;
    console.log(turns);
  })`;
  expect(Number(node('-e', program))).toBeGreaterThan(20);
});
