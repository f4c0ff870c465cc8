// Against a stand-in for the hub, on this machine.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { load, train } from '../../src';
import { failure, scratch, tinyEncoder, toyRows } from '../support';

const path = scratch();
const data = toyRows(['bad', 'good'], undefined, 12);
const [FIRST, SECOND] = ['a', 'b'].map((digit) => digit.repeat(40));
const CHECKPOINTS = { [FIRST]: 'ernie', [SECOND]: 'roberta' };
let main,
  requests,
  cutShort,
  caches = 0;

const server = createServer((request, response) => {
  requests.push(request);
  const [, name, revision, file] = request.url.match(/^\/(.*)\/resolve\/([^/]*)\/(.*)$/);
  const commit = revision === 'main' ? main : revision;
  if (name !== 'acme/tiny' || !CHECKPOINTS[commit]) return response.writeHead(401).end();
  const local = join(tinyEncoder(CHECKPOINTS[commit]), file);
  if (!existsSync(local)) return response.writeHead(404, { 'X-Error-Code': 'EntryNotFound' }).end();
  const bytes = readFileSync(local);
  const sha256 = createHash('sha256').update(bytes).digest('hex');
  const body = cutShort && file === 'model.safetensors' ? bytes.subarray(0, 999) : bytes;
  response
    .writeHead(200, {
      'X-Repo-Commit': commit,
      'X-Linked-ETag': `"${sha256}"`,
      'X-Linked-Size': bytes.length,
    })
    .end(body);
});

beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => server.close());
beforeEach(() => {
  [main, requests, cutShort] = [FIRST, [], false];
  vi.stubEnv('HF_ENDPOINT', `http://127.0.0.1:${server.address().port}/`);
  vi.stubEnv('HF_HUB_CACHE', path(`hub-${caches++}`));
  vi.stubEnv('HF_HUB_OFFLINE', '');
  vi.stubEnv('HF_TOKEN', '');
});
afterEach(() => vi.unstubAllEnvs());

async function trainWith(encoder, options) {
  const { model } = await train({ data, encoder, epochs: 1, ...options });
  await model.save(path('model.safetensors'));
  const result = { encoder: model.encoder, prediction: await model.predict('it is beta') };
  await model.close();
  return result;
}

test('a checkpoint is fetched once, with progress, into the layout that Python reads', async () => {
  const fractions = [];
  const onProgress = ({ stage, fraction }) => stage === 'download' && fractions.push(fraction);
  const first = await trainWith('acme/tiny', { onProgress });
  expect(first.encoder).toMatchObject({ name: 'acme/tiny', revision: FIRST, feature: 'prompt' });
  expect(fractions.at(-1)).toBe(1);
  const folder = join(process.env.HF_HUB_CACHE, 'models--acme--tiny');
  expect(readFileSync(join(folder, 'refs/main'), 'utf8')).toBe(FIRST);
  expect(readdirSync(join(folder, 'snapshots', FIRST)).sort()).toEqual([
    'config.json',
    'model.safetensors',
    'vocab.txt',
  ]);
  requests = [];
  expect([await trainWith('acme/tiny'), requests]).toEqual([first, []]);
});

test('jobs that start together fetch the weights once', async () => {
  const jobs = [0, 1, 2].map(() => train({ data, encoder: 'acme/tiny', epochs: 1 }));
  for (const { model } of await Promise.all(jobs)) await model.close();
  expect(requests.filter(({ method, url }) => method === 'GET' && url.endsWith('safetensors'))).toHaveLength(
    1,
  );
});

test('on another machine a model fetches its own commit, though the branch has moved', async () => {
  const { prediction } = await trainWith('acme/tiny');
  main = SECOND;
  vi.stubEnv('HF_HUB_CACHE', path('elsewhere'));
  const model = await load(path('model.safetensors'));
  expect(await model.predict('it is beta')).toEqual(prediction);
  await model.close();
  expect((await trainWith(`acme/tiny@${SECOND}`)).encoder.revision).toBe(SECOND);
});

test('two models over one commit share it, and each outlives the other', async () => {
  const { prediction } = await trainWith('acme/tiny');
  const models = [await load(path('model.safetensors')), await load(path('model.safetensors'))];
  await models[0].close();
  expect(await models[1].predict('it is beta')).toEqual(prediction);
  await models[1].close();
});

test('a download that breaks off leaves nothing, and the next one works', async () => {
  cutShort = true;
  await expect(trainWith('acme/tiny')).rejects.toEqual(failure('INVALID_MODEL', /downloading it failed/));
  const snapshot = join(process.env.HF_HUB_CACHE, 'models--acme--tiny/snapshots', FIRST);
  expect(readdirSync(snapshot).sort()).toEqual(['config.json', 'vocab.txt']);
  cutShort = false;
  expect((await trainWith('acme/tiny')).encoder.revision).toBe(FIRST);
});

test('HF_HUB_OFFLINE keeps it off the network, and HF_TOKEN is sent', async () => {
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  await expect(trainWith('acme/tiny')).rejects.toEqual(
    failure('INVALID_MODEL', /not in the cache.*HF_HUB_OFFLINE/),
  );
  expect(requests).toEqual([]);
  vi.stubEnv('HF_HUB_OFFLINE', '0');
  vi.stubEnv('HF_TOKEN', 'hf_example');
  await trainWith('acme/tiny');
  expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set(['Bearer hf_example']),
  );
});

test.each([
  ['acme/other', /neither a folder nor a model on the hub/],
  ['./missing', /no such folder/],
  ['acme/tiny@../../x', /not a hub name/],
])('%s is a clear error', (name, message) =>
  expect(trainWith(name)).rejects.toEqual(failure('INVALID_MODEL', message)),
);
