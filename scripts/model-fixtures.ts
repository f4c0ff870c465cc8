// Adds a tiny model file of each kind that test/fixtures/models lacks, with its answers. It never replaces one: they
// stand for the files that users have saved.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { replaceFile } from '../src/data/replace-file.js';
import { load, type Model, type Row, type TrainOptions, train } from '../src/index.js';
import { encodeModel } from '../src/models/model-file.js';
import { PACKAGE_ROOT } from '../src/runtime/package-root.js';
import { quantise } from './bundled/quantise.js';

const FOLDER = 'test/fixtures/models';
const ENCODER = 'test/fixtures/encoders/bert';
const SIZES = { vectors: 'none', embeddingSize: 6, hiddenSize: 4 };

const rows: Row[] = ['lid', 'base', 'cord', '屏幕'].flatMap((aspect) =>
  ['good', 'bad', "n't good"].map((word) => ({
    text: `The ${aspect} is ${word}! 😀`,
    aspect,
    label: word === 'good' ? 'up' : 'down',
  })),
);
const texts = rows.map(({ text, label }) => ({ text, label }));
const trees = texts.map(({ text, label }) => ({
  label,
  text: text
    .split(' ')
    .map((word, i) => `${i + 1}\t${word}\t_\tX\t_\t_\t${i}\t${i ? 'dep' : 'root'}\t_\t_\n`)
    .join(''),
}));

const KINDS: Record<string, TrainOptions> = {
  'ac-bilstm': { data: texts, ...SIZES, filters: 5 },
  linear: { data: texts, arch: 'linear' },
  'tree-renn': { data: trees, arch: 'tree-renn', ...SIZES },
  encoder: { data: texts, encoder: ENCODER },
  'bi-ian': { data: rows, ...SIZES },
  'encoder-aspects': { data: rows, encoder: ENCODER, vectors: 'none' },
};

function answer(model: Model, text: string): Promise<unknown> {
  return model.knowsAspects ? model.predictAspects(text) : model.predict(text);
}

async function main(): Promise<void> {
  process.chdir(PACKAGE_ROOT);
  mkdirSync(FOLDER, { recursive: true });
  for (const [name, options] of Object.entries(KINDS)) {
    if (existsSync(`${FOLDER}/${name}.safetensors`)) continue;
    const { model: trained } = await train({
      ...options,
      learningRate: 0.03,
      precision: 'fp32',
      device: 'cpu',
    });
    // A tagger's size is fixed, and over a megabyte in float32.
    const data = await trained.classifierFor('en').data();
    const tensors = new Map(
      [...data.tensors].map(([key, matrix]) => [
        key,
        matrix.values.length > 5000 ? quantise(matrix) : matrix,
      ]),
    );
    await replaceFile(
      `${FOLDER}/${name}.safetensors`,
      encodeModel({
        ...data,
        ...('encoder' in data && { encoder: { ...data.encoder, name: ENCODER } }),
        tensors,
      }),
    );
    const model = await load(`${FOLDER}/${name}.safetensors`, { precision: 'fp32', device: 'cpu' });
    const answers = await Promise.all(
      [0, 5, 10].map(async (i) => ({
        text: options.data[i].text,
        answer: await answer(model, options.data[i].text),
      })),
    );
    writeFileSync(`${FOLDER}/${name}.json`, `${JSON.stringify(answers)}\n`);
  }
}

main();
