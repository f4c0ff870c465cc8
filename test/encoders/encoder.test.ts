import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { adapt, evaluate, load, train } from '../../src';
import { cachedFeatures } from '../../src/encoders/cached-features';
import { Encoder } from '../../src/encoders/encoder';
import { windowsOf } from '../../src/encoders/windows';
import { getDevice } from '../../src/nn';
import { failure, scratch, tinyEncoder, toyRows } from '../support';

const path = scratch();
const data = toyRows(['bad', 'good']);
const open = (family, precision = 'fp32') => Encoder.open(getDevice(), precision, tinyEncoder(family));
afterEach(() => vi.unstubAllEnvs());

function copyOf(family, name) {
  cpSync(tinyEncoder(family), path(name), { recursive: true });
  return path(name);
}

describe('a model over an encoder', () => {
  test.each(['bert', 'roberta', 'gpt2'])(
    'learns, saves, loads and scores like any other: %s',
    async (family) => {
      const { model } = await train({
        data,
        encoder: tinyEncoder(family),
        feature: 'mean',
        learningRate: 0.05,
      });
      expect((await evaluate(model, data)).accuracy).toBeGreaterThan(0.65);
      await model.save(path('model.safetensors'));
      const loaded = await load(path('model.safetensors'));
      expect(loaded.encoder).toEqual({
        name: tinyEncoder(family),
        revision: null,
        sha256: expect.stringMatching(/^\w{64}$/),
        feature: 'mean',
        scripts: ['Latin'],
      });
      const texts = ['it is beta', '', ' ?! 12 ', `${'the item is quite so '.repeat(90)}alpha`, 'ужасно'];
      const predictions = await model.predict(texts);
      expect(predictions.map(({ label }) => label === null)).toEqual([false, true, true, false, true]);
      expect(texts.map((text) => loaded.predictSync(text))).toEqual(predictions);
    },
  );

  test('finds its checkpoint in a new place, and refuses a different one', async () => {
    const { model } = await train({ data, encoder: copyOf('bert', 'moving'), epochs: 1 });
    await model.save(path('moved.safetensors'));
    rmSync(path('moving'), { recursive: true });
    const reload = (encoder) => load(path('moved.safetensors'), { encoder });
    await expect(reload()).rejects.toEqual(failure('INVALID_MODEL', /moving: there is no such folder/));
    expect((await reload(tinyEncoder('bert'))).predictSync('beta')).toEqual(model.predictSync('beta'));
    await expect(reload(tinyEncoder('distilbert'))).rejects.toEqual(
      failure('INVALID_MODEL', /not the checkpoint/),
    );
  });

  test('refuses a class with nothing to read', () =>
    expect(
      train({ data: [...data, { text: '12', label: 'odd' }], encoder: tinyEncoder('bert') }),
    ).rejects.toEqual(failure('INVALID_DATA', /no row labelled 'odd'/)));

  test('gives all its memory back', async () => {
    const { model } = await train({ data, encoder: tinyEncoder('bert'), epochs: 1, threads: 7 });
    await model.close();
    expect(getDevice({ threads: 7 }).native.bytesInUse()).toBe(0);
  });

  test('refuses options that it would ignore', async () => {
    const encoder = tinyEncoder('bert');
    const refused = (work, message) => expect(work).rejects.toEqual(failure('INVALID_ARGUMENT', message));
    await refused(train({ data, encoder, hiddenSize: 8 }), /hiddenSize.*with an encoder/);
    await refused(train({ data, feature: 'mean' }), /feature.*without an encoder/);
    await refused(load('en', { encoder }), /no encoder/);
    await refused(adapt({ source: data, target: data, encoder, method: 'ac-bilstm' }), /encoder.*ac-bilstm/);
    await refused(
      adapt({ from: (await train({ data, encoder, epochs: 1 })).model, target: data, method: 'ac-bilstm' }),
      /architecture ac-bilstm/,
    );
  });
});

const configured = (changes) => (folder) => {
  const file = join(folder, 'config.json');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), ...changes }));
};

test.each([
  ['another family', configured({ model_type: 't5' }), /model_type: expected one of bert.*received 't5'/],
  ['relative positions', configured({ position_embedding_type: 'relative_key' }), /position_embedding_type/],
  ['more layers than weights', configured({ num_hidden_layers: 3 }), /lack encoder.layer.2/],
  ['heads that do not divide', configured({ num_attention_heads: 5 }), /heads/],
  ['a wrong width', configured({ hidden_size: 48 }), /width/],
  ['more positions than weights', configured({ max_position_embeddings: 512 }), /positions/],
  ['no safetensors', (folder) => rmSync(join(folder, 'model.safetensors')), /no model.safetensors/],
  ['weights cut short', (folder) => truncateSync(join(folder, 'model.safetensors'), 20_000), /cut short/],
  [
    'a Git LFS pointer',
    (folder) => writeFileSync(join(folder, 'model.safetensors'), 'version 1\noid 0'),
    /not a safetensors/,
  ],
  [
    'no tokenizer',
    (folder) => rmSync(join(folder, 'tokenizer.json')),
    /neither tokenizer.json nor vocab.txt/,
  ],
  [
    'a damaged config',
    (folder) => writeFileSync(join(folder, 'config.json'), '{'),
    /config.json is not valid JSON/,
  ],
])('a checkpoint with %s is a clear error', (name, spoil, message) => {
  spoil(copyOf('bert', name));
  return expect(train({ data, encoder: path(name) })).rejects.toEqual(failure('INVALID_MODEL', message));
});

describe.each(['bert', 'roberta', 'gpt2'])('%s', (family) => {
  test('reads every token of a long text once, in windows that fit', async () => {
    const { subwords, network } = await open(family);
    const text = `${'the item is quite so '.repeat(200)}alpha`;
    const windows = windowsOf(text, 'mean', subwords, network.architecture);
    const inner = windows.map(({ ids }) =>
      [...ids].slice(subwords.opening.length, ids.length - subwords.closing.length),
    );
    expect(inner.flat()).toEqual(subwords.encode(` ${text}`));
    for (const { ids } of windowsOf(text, 'prompt', subwords, network.architecture)) {
      expect(ids.length).toBeLessThanOrEqual(network.architecture.positions);
    }
  });

  test('tokenises a very long text as it does its parts, spaces or none', async () => {
    const { subwords } = await open(family);
    const part = subwords.encode(' the item is quite so');
    expect(subwords.encode(' the item is quite so'.repeat(500))).toEqual(Array(500).fill(part).flat());
    expect(subwords.encode('好'.repeat(200_000)).length).toBe(200_000 * subwords.encode('好').length);
  });

  test("looks at the prompt's blanks, and at none that a text spells", async () => {
    const { subwords, network } = await open(family);
    const [
      {
        ids,
        focus: [focus],
      },
    ] = windowsOf('a [MASK] <mask> thing', 'prompt', subwords, network.architecture);
    const masks = [...ids.keys()].filter((place) => ids[place] === subwords.mask);
    expect([focus, masks.length]).toEqual(family === 'gpt2' ? [[ids.length - 1], 0] : [masks, 4]);
  });
});

describe('the feature cache', () => {
  const texts = Array.from({ length: 600 }, (_, i) => `${data[i % 150].text} ${i}`);
  const filesIn = (folder) =>
    readdirSync(folder, { recursive: true })
      .map((name) => join(folder, name))
      .filter((file) => statSync(file).isFile());

  async function run(encoder, feature, options = {}) {
    const spy = vi.spyOn(encoder, 'features');
    const features = await cachedFeatures(encoder, feature, texts, options);
    const computed = spy.mock.calls.flatMap((call) => call[2]).length;
    spy.mockRestore();
    return { features, computed };
  }

  test('spares a second pass, but not one with another checkpoint or setting', async () => {
    vi.stubEnv('SENTISHIFT_CACHE', path('keyed'));
    const first = await run(await open('bert'), 'mean');
    expect(first.computed).toBe(600);
    expect(await run(await open('bert'), 'mean')).toEqual({ features: first.features, computed: 0 });
    for (const [encoder, feature] of [
      [open('bert'), 'first'],
      [open('bert', 'int8'), 'mean'],
      [open('distilbert'), 'mean'],
    ]) {
      expect((await run(await encoder, feature)).computed).toBe(600);
    }
  });

  test('resumes a pass that was stopped, and mends a damaged entry', async () => {
    vi.stubEnv('SENTISHIFT_CACHE', path('resumed'));
    const encoder = await open('bert');
    const controller = new AbortController();
    const stopped = cachedFeatures(encoder, 'mean', texts, {
      signal: controller.signal,
      onProgress: () => controller.abort(),
    });
    await expect(stopped).rejects.toEqual(failure('ABORTED', /aborted/));
    const kept = filesIn(path('resumed'));
    const { features, computed } = await run(encoder, 'mean');
    expect([kept.length > 0, computed > 0, kept.length + computed]).toEqual([true, true, 600]);
    truncateSync(kept[0], 0);
    writeFileSync(kept[1], readFileSync(kept[1]).fill(1, 20, 24));
    expect(await run(encoder, 'mean')).toEqual({ features, computed: 2 });
  });

  test('stays within its limit, and is not written by scoring', async () => {
    vi.stubEnv('SENTISHIFT_CACHE', path('bounded'));
    vi.stubEnv('SENTISHIFT_CACHE_MB', '0.25');
    const { model } = await train({ data, encoder: tinyEncoder('bert'), epochs: 1 });
    const files = filesIn(path('bounded'));
    expect(files.length).toBe(64);
    await model.predict(texts);
    expect(filesIn(path('bounded'))).toEqual(files);
  });

  test('is done without where it cannot be written', async () => {
    writeFileSync(path('a-file'), '');
    vi.stubEnv('SENTISHIFT_CACHE', path('a-file'));
    expect((await run(await open('bert'), 'mean')).features.every((each) => each.length === 24)).toBe(true);
  });
});
