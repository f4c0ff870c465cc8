import { load, loadParser, type Prediction, type Sentence } from '../../src';
import type { AcBiLstmData } from '../../src/models/model-data';
import { readModelFile } from '../../src/models/model-file';
import { WordClassifier } from '../../src/models/word-classifier';
import {
  Adam,
  crossEntropy,
  type Device,
  getDevice,
  Pass,
  ragged,
  SimilarityPass,
  type Tensor,
  Weights,
} from '../../src/nn';
import { addon, type Precision } from '../../src/runtime/addon';
import type { PrecisionChoice } from '../../src/runtime/device';
import { ADAM, type Choices, type Job, type Open, type Runner, type Task } from '../contract';
import { bilstmInputs, readWeights } from '../weights';
import { ENCODER_BATCH_TOKENS, encoder } from './sentishift-encoder';
import { discrepancy, headSimilarity, treeComposition } from './sentishift-kernels';
import { type Prepare, passRunner } from './sentishift-pass';

/** Through the public API, from strings. One text alone takes the call that is made for latency. */
async function scorer(
  { model: name, batches }: Job,
  { kind, threads }: Device,
  precision: PrecisionChoice,
): Promise<Runner> {
  const model = await load(name, { device: kind, threads, precision });
  const texts = batches.map((batch) => batch.map(({ text }) => text));
  let predictions: Prediction[] = [];
  return {
    precision: model.precision,
    async run(b) {
      predictions = texts[b].length === 1 ? model.predictSync(texts[b]) : await model.predict(texts[b]);
    },
    output: () => predictions.flatMap(({ probabilities }) => Object.values(probabilities)),
    close: () => model.close(),
  };
}

/** From strings and spans, through the public API. */
async function aspects(
  { model: name, batches }: Job,
  { kind, threads }: Device,
  precision: PrecisionChoice,
): Promise<Runner> {
  const model = await load(name, { device: kind, threads, precision });
  const queries = batches.map((batch) => batch.map(({ text, span }) => ({ text, aspects: span && [span] })));
  let predictions: Prediction[][] = [];
  return {
    precision: model.precision,
    async run(b) {
      predictions = await model.predictAspects(queries[b]);
    },
    output: () => predictions.flat().flatMap(({ probabilities }) => Object.values(probabilities)),
    close: () => model.close(),
  };
}

async function parser({ model, batches }: Job, device: Device, choice: PrecisionChoice): Promise<Runner> {
  const loaded = await loadParser(model, { device: device.kind, threads: device.threads, precision: choice });
  const texts = batches.map((batch) => batch.map(({ text }) => text));
  let documents: Sentence[][] = [];
  return {
    precision: device.scoringPrecision(choice),
    async run(b) {
      documents = await loaded.parse(texts[b]);
    },
    output: () =>
      documents.flatMap((sentences, t) =>
        sentences.flatMap((words, s) => words.flatMap(({ start, end, head }) => [t, s, start, end, head])),
      ),
    close: () => loaded.close(),
  };
}

/** From strings, as scoring is, although a real run tokenises only once. */
function trainer({ batches }: Job, classifier: WordClassifier, precision: Precision): Runner {
  const { network, vocabulary, weights } = classifier;
  const { stream } = weights.device;
  const { rate, ...settings } = ADAM;
  const optimiser = new Adam([{ parameters: weights.parameters, rate }], settings);
  let loss: Float32Array;
  return {
    precision,
    async run(b) {
      const encoded = await vocabulary.encode(
        weights.device.blockingStream,
        batches[b].map(({ text }) => text),
      );
      [loss] = await Pass.run(stream, { training: true, precision }, (pass) => {
        const labels = pass.indices(Int32Array.from(batches[b], ({ label }) => label));
        const result = crossEntropy(pass, network.forward(pass, pass.tokens(encoded)), labels);
        pass.backward(result);
        optimiser.step(pass);
        return pass.read(result);
      });
    },
    output: () => loss,
    close: () => optimiser.close(),
  };
}

function lstm({ task, model, batches }: Job, classifier: WordClassifier, precision: Precision): Runner {
  const layer = classifier.network.lstm;
  const { stream } = classifier.weights.device;
  const training = task === 'bilstm-backward';
  const hostWeights = readWeights(model);
  const inputs = batches.map((batch) => {
    const { ids, offsets } = ragged(batch.map((example) => example.ids));
    const shape = [ids.length, layer.input.columns] as const;
    const states = [ids.length, 2 * layer.recurrent.columns] as const;
    const weights = new Weights(stream.device, {
      values: new Map([
        ['x', { shape, values: bilstmInputs(hostWeights, [...ids]) }],
        ['ones', { shape: states, values: new Float32Array(states[0] * states[1]).fill(1) }],
      ]),
    });
    return { offsets, x: weights.create('x', shape, 0), ones: weights.create('ones', states, 0) };
  });
  return passRunner(
    precision,
    () => new Pass(stream, { training, precision }),
    (pass, b) => {
      const { x, offsets, ones } = inputs[b];
      const states = layer.forward(pass, x, pass.indices(offsets));
      if (!training) return [states];
      pass.backward(states, ones);
      return [pass.gradient(x) as Tensor];
    },
  );
}

function modelSimilarity({ model, batches }: Job, classifier: WordClassifier, precision: Precision): Runner {
  const { device, byName } = classifier.weights;
  const hostWeights = readWeights(model);
  const copies = new Weights(device);
  const direction = new Map([...byName].map(([name, each]) => [each, copies.add(name, hostWeights[name])]));
  const inputs = batches.map((batch) => batch.map(({ ids }) => Int32Array.from(ids)));
  return passRunner(
    precision,
    (b) => new SimilarityPass(device.stream, batches[b].length, direction, { precision }),
    (pass, b) => {
      const labels = pass.indices(Int32Array.from(batches[b], ({ label }) => label));
      const mean = crossEntropy(pass, classifier.logits(pass, inputs[b]), labels);
      pass.backward(mean, pass.tensor([1, 1], Float32Array.of(labels.count)));
      return [pass.dots, pass.squares];
    },
    copies,
  );
}

function onReferenceModel(
  prepare: (job: Job, classifier: WordClassifier, precision: Precision) => Runner,
): Prepare {
  return async (job, device, choice) =>
    prepare(
      job,
      new WordClassifier(device, (await readModelFile(job.model)) as AcBiLstmData, { complete: true }),
      job.task === 'bilstm' ? device.scoringPrecision(choice) : device.trainingPrecision(choice),
    );
}

const PREPARE: Record<Task, Prepare> = {
  score: scorer,
  aspects,
  train: onReferenceModel(trainer),
  bilstm: onReferenceModel(lstm),
  'bilstm-backward': onReferenceModel(lstm),
  mmd: discrepancy,
  tree: treeComposition,
  'similarity-head': headSimilarity,
  'similarity-model': onReferenceModel(modelSimilarity),
  encode: encoder,
  parse: parser,
};

/** The micro-kernel on data in L1, at its best of several tries on one core, times the threads. */
function peakOf(device: Device, precision: Precision): number {
  let best = 0;
  for (let attempt = 0; attempt < 10; attempt++) {
    const start = performance.now();
    const operations = addon().exercise(device.name, precision, 30_000);
    best = Math.max(best, operations / (performance.now() - start) / 1e6);
  }
  return best * device.threads;
}

export const open: Open = ({ variant, device: kind, threads }) => {
  const device = getDevice({ device: kind, threads });
  const choice = variant === 'default' ? 'auto' : (variant as Precision);
  return {
    version: `sentishift ${require('../../package.json').version}, ${device.name}`,
    peak: () => ({
      fp32: peakOf(device, 'fp32'),
      bf16: peakOf(device, 'bf16'),
      int8: peakOf(device, 'int8'),
    }),
    choices: (task): Choices => (task === 'encode' ? { batchTokens: [ENCODER_BATCH_TOKENS[kind]] } : {}),
    prepare: (job) => PREPARE[job.task](job, device, choice),
  };
};
