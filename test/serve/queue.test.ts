import { spawn } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../scripts/free-port';
import { load } from '../../src';
import { queueName } from '../../src/serve/queue-protocol';
import { manyReviews, shellIn, start, TESTS_REDIS, until } from '../cli/shell';
import { scratch } from '../support';

const path = scratch();
const { run, succeed, write } = shellIn(path);
const text = (name) => readFileSync(path(name), 'utf8');

describe.runIf(TESTS_REDIS)('with Redis', () => {
  let [server, url, port, redis] = [];
  const startRedis = () =>
    spawn('redis-server', ['--port', port, '--bind', '127.0.0.1', '--save', '', '--requirepass', 'secret'], {
      cwd: path(),
    });
  beforeAll(async () => {
    port = `${await freePort()}`;
    [server, url] = [startRedis(), `redis://:secret@127.0.0.1:${port}`];
    redis = new Redis(url, { maxRetriesPerRequest: null }).on('error', () => {});
    await redis.ping();
  });
  afterAll(() => {
    redis.disconnect();
    server.kill();
  });

  const worker = (...flags) => start(['worker', '--queue', url, '--threads', '1', ...flags], { cwd: path() });
  const submit = (...flags) =>
    start(['score', 'in.csv', '-o', 'out.csv', '--queue', url, ...flags], { cwd: path() });
  const progress = () =>
    readdirSync(path())
      .filter((name) => name.endsWith('resume'))
      .reduce((sum, name) => sum + (statSync(path(name), { throwIfNoEntry: false })?.size ?? 0), 0);

  test("the output equals a local run's, though a worker and the submitter are killed", async () => {
    succeed('score', write('in.csv', manyReviews(30_000)), '-o', 'local.csv');
    const [doomed, first] = [worker(), submit()];
    await until(() => progress() > 30_000);
    doomed.child.kill('SIGKILL');
    const survivor = worker();
    const before = progress();
    await until(() => progress() > before + 60_000);
    first.child.kill('SIGKILL');
    expect((await first.ended).status).toBe(null);
    expect(await submit().ended).toEqual({ status: 0, stderr: expect.stringMatching(/resumed after/) });
    expect(text('out.csv')).toBe(text('local.csv'));
    survivor.child.kill('SIGTERM');
    expect((await survivor.ended).status).toBe(0);
  });

  test('a job waits for a worker with its model, outlives Redis, gets its own precision, and leaves no text', async () => {
    succeed(
      'score',
      write('in.csv', manyReviews(2000)),
      '-o',
      'local.csv',
      '-m',
      'en',
      '--precision',
      'fp32',
    );
    await worker('-m', 'zh').said(/Working on/);
    const job = submit('-m', 'en', '--precision', 'fp32');
    await job.said(/Waiting for a worker/);
    server.kill('SIGKILL');
    await job.said(/Lost Redis/);
    server = startRedis();
    await redis.ping();
    worker('-m', 'en');
    expect((await job.ended).status).toBe(0);
    expect(text('out.csv')).toBe(text('local.csv'));
    expect(await redis.keys('*chunk*')).toEqual([]);
  });

  test('a result from another model is refused', async () => {
    const wrong = async ({ data }) => ({
      fingerprint: 'other',
      precision: data.precision,
      verdicts: data.texts.map(() => ['positive', 1]),
    });
    const impostor = new Worker(queueName(await load()), wrong, { connection: redis });
    onTestFinished(() => impostor.close());
    write('in.csv', manyReviews(3));
    expect(await submit().ended).toEqual({
      status: 1,
      stderr: expect.stringMatching(/another model or precision/),
    });
  });

  test('a wrong password or port is named at once, and the password is not', async () => {
    for (const [wrong, reason] of [
      [url.replace('secret', 'hunter2'), /WRONGPASS/],
      [`redis://:hunter2@127.0.0.1:${await freePort()}`, /ECONNREFUSED/],
    ]) {
      const { status, stderr } = run(['score', 'in.csv', '--queue', wrong]);
      expect([status, stderr.includes('hunter2'), stderr]).toEqual([1, false, expect.stringMatching(reason)]);
    }
  });
});
