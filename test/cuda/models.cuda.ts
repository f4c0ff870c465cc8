// Through the public API, on whichever card or emulator scripts/test-cuda.sh has found.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { adapt, evaluate, load, train, trainParser } from '../../src';
import { getDevice, Pass, Random, Stream } from '../../src/nn';
import { word2vec } from '../../src/training/word2vec';
import { contrasts, PARTS, SMALL, VERDICTS } from '../aspect-rows';
import { expectClose, failure, ROOT, scratch, TINY, tinyEncoder, toyRows } from '../support';
import { chineseTreebank } from '../treebank';

const path = scratch();
const rows = toyRows(['bad', 'good'], undefined, 64);
const texts = [...rows.slice(0, 11).map(({ text }) => text), 'beta', 'it is alpha '.repeat(9), '', 'ужасно'];
const settings = { ...TINY, hiddenSize: 10, data: rows, epochs: 6, batchSize: 16, device: 'cuda' };
const probabilities = (predictions) => predictions.flatMap((each) => Object.values(each.probabilities));

let trained;
beforeAll(async () => {
  trained = await train(settings);
  await trained.model.save(path('toy.safetensors'));
});

test(`auto takes the card: ${getDevice({ device: 'cuda' }).name}`, async () => {
  expect(await load(path('toy.safetensors'))).toMatchObject({ device: 'cuda', precision: 'bf16' });
  expect((await load(path('toy.safetensors'), { precision: 'int8' })).precision).toBe('bf16');
});

test('a model learns on the card, and scores on the CPU', async () => {
  expect(trained.model.device).toBe('cuda');
  expect((await evaluate(await load(path('toy.safetensors'), { device: 'cpu' }), rows)).accuracy).toBe(1);
});

test('the same seed gives the same file', async () => {
  await (await train(settings)).model.save(path('again.safetensors'));
  expect(readFileSync(path('again.safetensors')).equals(readFileSync(path('toy.safetensors')))).toBe(true);
});

test('in fp32, training takes the same steps as on the CPU', async () => {
  const losses = async (device) =>
    (await train({ ...settings, epochs: 2, precision: 'fp32', device })).report.history.map(
      ({ loss }) => loss,
    );
  expectClose(await losses('cuda'), await losses('cpu'), 1e-4);
});

test('a model adapts to other labels', async () => {
  const target = toyRows(['no', 'yes'], ['delta', 'omega'], 48);
  const options = { device: 'cuda', epochs: 8, learningRate: 0.02 };
  const { model } = await adapt({ from: path('toy.safetensors'), target, ...options });
  expect((await evaluate(model, target)).accuracy).toBeGreaterThan(0.9);
});

test.each([
  ['fp32', 1e-5],
  ['bf16', 0.02],
])('a bundled model scores in %s as it does on the CPU', async (precision, tolerance) => {
  const reviews = ['屏幕很好，但是电池不行', '一般般吧', '太差了！！！'];
  const scores = async (options) => probabilities(await (await load('zh', options)).predict(reviews));
  const expected = await scores({ device: 'cpu', precision: 'fp32' });
  expectClose(await scores({ device: 'cuda', precision }), expected, tolerance);
});

test.each(['fp32', 'bf16'])('in %s, a text gets the same bits however it is asked for', async (precision) => {
  const model = await load(path('toy.safetensors'), { device: 'cuda', precision });
  const together = await model.predict(texts);
  expect(together.map(({ label }) => label).slice(-4)).toEqual(['good', 'bad', null, null]);
  expect(texts.map((text) => model.predictSync(text))).toEqual(together);
  expect(await Promise.all(texts.toReversed().map((text) => model.predict(text)))).toEqual(
    together.toReversed(),
  );
});

test('closing gives all the memory back', async () => {
  const options = { device: 'cuda', threads: 3 };
  const { native } = getDevice(options);
  const { model } = await train({ ...settings, ...options, epochs: 1 });
  await model.predict(texts);
  expect(native.bytesInUse()).toBeGreaterThan(0);
  await model.close();
  expect(native.bytesInUse()).toBe(0);
});

test('running out of memory is an error that can be caught, and the device carries on', async () => {
  const stream = new Stream(getDevice({ device: 'cuda' }));
  const terabyte = Pass.run(stream, {}, (pass) =>
    pass.read(...Array.from({ length: 256 }, () => pass.tensor([2 ** 15, 2 ** 15]))),
  );
  await expect(terabyte).rejects.toEqual(failure('OUT_OF_MEMORY', /not enough memory/));
  const [values] = await Pass.run(stream, {}, (pass) => pass.read(pass.tensor([1, 1], Float32Array.of(7))));
  expect([...values]).toEqual([7]);
  stream.device.native.trim();
});

test('word vectors gather by topic', async () => {
  const topics = ['kettle lid spout boils'.split(' '), 'novel plot author page'.split(' ')];
  const random = new Random(1);
  const corpus = Array.from({ length: 400 }, (_, i) =>
    Array.from({ length: 8 }, () => topics[i % 2][random.below(4)]).join(' '),
  );
  const { words, width, values } = await word2vec([corpus], { embeddingSize: 9, window: 4, device: 'cuda' });
  const vector = (word) => values.subarray(words.indexOf(word) * width, (words.indexOf(word) + 1) * width);
  const distance = (a, b) => Math.hypot(...vector(a).map((value, i) => value - vector(b)[i]));
  for (const topic of topics) {
    const nearest = words.toSorted((a, b) => distance(topic[0], a) - distance(topic[0], b));
    expect(nearest.slice(0, 4).sort()).toEqual(topic.toSorted());
  }
});

test('workers can share the card, and be ended in the middle of their work', () => {
  const program = `
    const { Worker } = require('node:worker_threads');
    const job = \`require('sentishift').load(process.env.MODEL, { device: 'cuda' }).then(async (model) => {
      const { label } = await model.predict('beta');
      model.predict(Array(200).fill('it is alpha'));
      require('node:worker_threads').parentPort.postMessage(label);
    })\`;
    for (let i = 0; i < 2; i++) {
      const worker = new Worker(job, { eval: true });
      worker.once('message', (label) => worker.terminate().then(() => console.log(label)));
    }`;
  const env = { ...process.env, MODEL: path('toy.safetensors') };
  const result = spawnSync(process.execPath, ['-e', program], { cwd: ROOT, env, encoding: 'utf8' });
  expect(result).toMatchObject({ status: 0, stderr: '', stdout: 'good\ngood\n' });
});

test('the process can exit in the middle of scoring', () => {
  const program = `require('sentishift').load(process.argv[1], { device: 'cuda' }).then((model) => {
    model.predict(Array(2000).fill('it is alpha'));
    model.predict('beta').then(() => process.exit(7));
  })`;
  const result = spawnSync(process.execPath, ['-e', program, path('toy.safetensors')], {
    cwd: ROOT,
    encoding: 'utf8',
  });
  expect(result).toMatchObject({ status: 7, stderr: '' });
});

test('GDS over an encoder gives the weights that it does on the CPU', async () => {
  const options = {
    source: rows.slice(0, 12),
    target: rows.slice(12, 20),
    method: 'gds',
    epochs: 3,
    precision: 'fp32',
  };
  const weights = async (device) =>
    (await adapt({ ...options, encoder: tinyEncoder('roberta'), feature: 'mean', device })).report.selection
      .weights;
  expectClose(await weights('cuda'), await weights('cpu'), 1e-3);
});

test('the parser and SSTDF take the steps that they do on the CPU', async () => {
  const data = chineseTreebank().slice(0, 6);
  async function losses(device) {
    const seen = [];
    const shared = { device, precision: 'fp32', epochs: 2, onProgress: ({ loss }) => seen.push(loss) };
    await trainParser({ data, ...shared });
    await adapt({
      source: data,
      target: chineseTreebank().slice(6, 12),
      method: 'sstdf',
      vectors: 'none',
      embeddingSize: 6,
      hiddenSize: 8,
      ...shared,
    });
    return seen;
  }
  expectClose(await losses('cuda'), await losses('cpu'), 1e-3);
});

test('auto and graph-walk run on the card', async () => {
  const more = toyRows(['bad', 'good'], undefined, 130);
  const target = more.map(({ text }) => ({ text }));
  const walk = async (device) =>
    (await adapt({ source: rows, target, method: 'graph-walk', epochs: 4, device })).report.walk;
  expect(await walk('cuda')).toEqual(await walk('cpu'));
  const { model, report } = await adapt({ from: path('toy.safetensors'), target, epochs: 1, device: 'cuda' });
  expect(report.auto).toMatchObject({ keptStart: false, agreement: 1 });
  expect((await evaluate(model, more)).accuracy).toBe(1);
});

test('Bi-IAN and its tagger take the steps that they do on the CPU', async () => {
  const data = contrasts(PARTS, VERDICTS, 4).map(({ text, ...rest }, i) => ({
    ...rest,
    text,
    label: i % 2 ? 'a' : 'b',
  }));
  const [onCard, onCpu] = await Promise.all(
    ['cuda', 'cpu'].map(async (device) => {
      const { model } = await train({ data, ...SMALL, epochs: 2, precision: 'fp32', device });
      return model.predictAspects(data[0].text);
    }),
  );
  expect(onCard.map(({ start }) => start)).toEqual([4, 25]);
  expectClose(
    onCard.map(({ confidence }) => confidence),
    onCpu.map(({ confidence }) => confidence),
    1e-3,
  );
});
