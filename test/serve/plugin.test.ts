import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fastify } from 'fastify';
import { chromium } from 'playwright-core';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { load } from '../../src';
import { sentishift } from '../../src/serve/plugin';
import { start } from '../cli/shell';

const BROWSER = '/usr/bin/chromium';
let model;
beforeAll(async () => {
  model = await load();
});

async function serving(options = {}) {
  const app = fastify();
  await app.register(sentishift, { model, ...options });
  onTestFinished(() => app.close());
  return Object.assign(app, { ask: (url, payload) => app.inject({ method: 'POST', url, payload }) });
}

test('each route answers as the API does', async () => {
  const app = await serving();
  const texts = ['The food was dull', '屏幕很好', ''];
  const answer = async (url, body) => (await app.ask(url, body)).json();
  expect(await answer('/predict', { texts })).toEqual({ predictions: await model.predict(texts) });
  expect(await answer('/explain', { text: texts[0] })).toEqual(await model.explain(texts[0]));
  expect(await answer('/aspects', { text: texts[0] })).toEqual({
    aspects: await model.predictAspects(texts[0]),
  });
  expect(await answer('/aspects', { texts, aspects: ['food'] })).toEqual({
    aspects: await model.predictAspects(texts, ['food']),
  });
});

test.each([
  ['/predict', { text: 'a' }, 400, /body\.text: expected .* among texts, received 'text'/],
  ['/predict', {}, 400, /body\.texts: expected a value/],
  ['/predict', { texts: ['a', 7] }, 400, /texts\[1\]: expected a string/],
  ['/predict', { texts: [{ text: { toString: 1 } }] }, 400, /texts\[0\]: expected a string/],
  ['/predict', { texts: Array(10_001).fill('') }, 400, /up to 10000/],
  ['/predict', { texts: ['a'.repeat(1_000_001)] }, 400, /at most 1000000/],
  ['/predict', { texts: ['a'.repeat(17_000_000)] }, 413, /16 MB/],
  ['/explain', { text: 'a'.repeat(100_001) }, 400, /at most 100000/],
  ['/aspects', {}, 400, /either text or texts/],
  ['/aspects', { text: 'a', aspects: [{ start: 0, end: 5 }] }, 400, /aspects\[0\]/],
  ['/aspects', { texts: Array(5000).fill(''), aspects: Array(5000).fill('a') }, 400, /aspects in all/],
])('a bad request to %s is named: %#', async (url, body, status, message) => {
  const response = await (await serving()).ask(url, body);
  expect([response.statusCode, response.json().message]).toEqual([status, expect.stringMatching(message)]);
});

test('a body that is not UTF-8 is refused', async () => {
  const response = await (await serving()).inject({
    method: 'POST',
    url: '/predict',
    headers: { 'content-type': 'application/json' },
    // A cut emoji is as long as the U+FFFD that would stand for it.
    payload: Buffer.from('{"texts":["good \xf0\x9f\x98"]}', 'latin1'),
  });
  expect([response.statusCode, response.json()]).toEqual([
    400,
    { code: 'INVALID_ARGUMENT', message: 'body: not valid UTF-8' },
  ]);
});

test('a full queue answers 503, still takes single texts, and recovers', async () => {
  const app = await serving({ maxPending: 50_000 });
  const bulk = { texts: Array(3000).fill('it works well enough '.repeat(10)) };
  const responses = await Promise.all(
    [bulk, bulk, { texts: ['fine'] }].map((body) => app.ask('/predict', body)),
  );
  expect(responses.map(({ statusCode }) => statusCode)).toEqual([200, 503, 200]);
  expect(responses[1].headers['retry-after']).toBe('1');
  expect((await app.ask('/predict', bulk)).statusCode).toBe(200);
  const { body: metrics } = await app.inject('/metrics');
  expect(metrics).toContain('sentishift_texts_total{route="predict"} 6001');
  expect(metrics).toContain('sentishift_request_duration_seconds_count{route="predict",status="503"} 1');
  expect(metrics).toContain('sentishift_pending_characters 0');
});

test('under a prefix, it describes its routes and leaves the host and the model alone', async () => {
  const app = await serving({ prefix: '/sentiment' });
  app.get('/', () => Promise.reject(new Error('mine')));
  const { servers, paths } = (await app.inject('/sentiment/openapi.json')).json();
  for (const [url, methods] of Object.entries(paths))
    expect(app.hasRoute({ url: servers[0].url + url, method: Object.keys(methods)[0] })).toBe(true);
  expect((await app.inject('/sentiment/health')).json()).toMatchObject({
    status: 'ok',
    judges: ['texts', 'aspects'],
  });
  expect((await app.inject('/')).json().message).toBe('mine');
  await app.close();
  expect((await model.predict('awful')).label).toBe('negative');
});

test('serve listens on loopback, names a busy port, and finishes its requests on SIGTERM', async () => {
  const { child, ended, said } = start(['serve', '--port', '0', '--threads', '1']);
  const [, url, port] = await said(/Listening on (http:\/\/127\.0\.0\.1:(\d+))/);
  expect(await start(['serve', '--port', port]).ended).toEqual({
    status: 2,
    stderr: expect.stringMatching(/in use/),
  });
  const sent = request(`${url}/predict`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', expect: '100-continue' },
  });
  await once(sent, 'continue');
  child.kill('SIGTERM');
  await setTimeout(200);
  const [response] = await once(sent.end(JSON.stringify({ texts: ['awful'] })), 'response');
  expect((await json(response)).predictions[0].label).toBe('negative');
  expect((await ended).status).toBe(0);
});

test.each([
  ['nothing', '', 5000],
  ['half its headers', 'POST /predict HTTP/1.1\r\n', 5000],
  [
    'half its body',
    'POST /predict HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\ncontent-length: 9\r\n\r\n{',
    25_000,
  ],
])('serve exits on SIGTERM though a client has sent %s', async (_, sent, patience) => {
  const { child, ended, said } = start(['serve', '--port', '0', '--threads', '1']);
  const [, url, port] = await said(/Listening on (http:\/\/127\.0\.0\.1:(\d+))/);
  const socket = connect(Number(port), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  socket.write(sent);
  // Once this is answered, the server has the earlier connection too.
  const missing = await fetch(`${url}/nope`);
  expect([missing.status, await missing.json()]).toEqual([
    404,
    { code: 'NOT_FOUND', message: expect.stringContaining('GET /nope') },
  ]);
  child.kill('SIGTERM');
  expect(await Promise.race([ended, setTimeout(patience, 'still running', { ref: false })])).toMatchObject({
    status: 0,
  });
});

test.runIf(process.env.CI || existsSync(BROWSER))(
  'the page judges a text, and shows it as text',
  async () => {
    const url = await (await serving({ prefix: '/try' })).listen({ host: '127.0.0.1', port: 0 });
    const browser = await chromium.launch({ executablePath: BROWSER });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const faults = [];
    page
      .on('pageerror', (error) => faults.push(error))
      .on('console', (message) => faults.push(message.text()));
    await page.goto(`${url}/try`);
    const text = 'The food was awful. <img src=x onerror="alert(1)">';
    await page.getByLabel('A review').fill(text);
    await page.getByRole('button').click();
    await page.getByRole('heading', { name: /^negative, \d+%$/ }).waitFor();
    expect(await page.locator('#words').textContent()).toBe(text);
    expect((await page.getByRole('cell').allTextContents()).slice(0, 2)).toEqual(['food', 'negative']);
    expect([await page.locator('img').count(), faults]).toEqual([0, []]);
    await browser.close();
  },
);
