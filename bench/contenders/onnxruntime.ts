import { join } from 'node:path';
import { env, InferenceSession, Tensor } from 'onnxruntime-node';
import { aspectOf, joined, padIds, unpad } from '../batching';
import { type Choices, type Example, type Job, type Open, type Precision, REFERENCE_SIZE } from '../contract';
import { bilstmInputs, readWeights } from '../weights';
import { bertGraph, exporterVersions, lstmGraphs } from './onnx-graphs';

interface Network {
  graph: string;
  inputs(batch: Example[]): Record<string, Tensor>;
  output(batch: Example[], values: Float32Array): Float32Array;
}

const lengthsOf = (batch: Example[]) => batch.map(({ ids }) => ids.length);

function aspectInputs(batch: Example[], padding: number): Record<string, Tensor> {
  const names = padIds(batch.map(aspectOf), padding);
  return {
    names: new Tensor('int64', names.flat(), [names.length, batch.length]),
    sizes: new Tensor('int64', lengthsOf(batch.map(aspectOf))),
    starts: new Tensor(
      'int64',
      batch.map(({ from = 0 }) => from),
    ),
  };
}

function acBiLstm(folder: string, { task, model, settings }: Job): Network {
  const weights = readWeights(model);
  const [words] = weights['embedding.weight'].shape;
  const wholeModel = task !== 'bilstm';
  return {
    graph: join(folder, `${settings.layout}-${settings.convolution ?? 'bilstm'}.onnx`),
    inputs(batch) {
      const ids = padIds(batch, wholeModel ? words : 0);
      const shape = [ids.length, batch.length];
      return {
        inputs: wholeModel
          ? new Tensor('int64', ids.flat(), shape)
          : new Tensor(bilstmInputs(weights, ids.flat()), [...shape, REFERENCE_SIZE.filters]),
        lengths: new Tensor('int64', lengthsOf(batch)),
        ...(task === 'aspects' && aspectInputs(batch, words)),
      };
    },
    output: (batch, values) => (wholeModel ? values : unpad(batch, values, 2 * REFERENCE_SIZE.hidden)),
  };
}

function bert(graph: string): Network {
  const stepsOf = (batch: Example[]) => Math.max(...lengthsOf(batch));
  return {
    graph,
    inputs(batch) {
      const shape = [batch.length, stepsOf(batch)];
      const padded = batch.flatMap(({ ids }) =>
        Array.from({ length: shape[1] }, (_, step) => ids[step] ?? 0),
      );
      return { inputs: new Tensor('int32', padded, shape), lengths: new Tensor('int32', lengthsOf(batch)) };
    },
    output(batch, values) {
      const stride = values.length / batch.length;
      const width = stride / stepsOf(batch);
      return joined(batch.map(({ ids }, t) => values.subarray(t * stride, t * stride + ids.length * width)));
    },
  };
}

export const open: Open = ({ variant, threads }) => {
  const [precision, folded] = variant.split('-') as [Precision, string?];
  const convolution = folded ? ['folded'] : ['taps', 'conv1d'];
  const versions = exporterVersions();
  const folders = new Map<string, string>();

  function networkFor(job: Job): Network {
    if (job.task === 'encode') return bert(bertGraph(job.model, precision, versions));
    const folder = folders.get(job.model) ?? lstmGraphs(job.model, precision, convolution);
    folders.set(job.model, folder);
    return acBiLstm(folder, job);
  }

  return {
    version: `onnxruntime-node ${env.versions.node}`,

    choices(task): Choices {
      if (task === 'encode') return { batchTokens: [512, 1024], threads: [threads] };
      const common = {
        layout: ['packed', 'padded'],
        batchTokens: [2048, 512, 1024, 4096, 8192],
        threads: [threads, 1],
      };
      return task === 'bilstm' ? common : { convolution, ...common };
    },

    async prepare(job) {
      const { batches, settings } = job;
      const { graph, inputs, output } = networkFor(job);
      const session = await InferenceSession.create(graph, { intraOpNumThreads: Number(settings.threads) });
      // The export drops an input that the graph never reads.
      const feeds = batches
        .map(inputs)
        .map((all) => Object.fromEntries(session.inputNames.map((name) => [name, all[name]])));
      let result: Float32Array;
      return {
        precision,
        async run(batch) {
          result = (await session.run(feeds[batch])).outputs.data as Float32Array;
        },
        output: (batch) => output(batches[batch], result),
        close: () => session.release(),
      };
    },
  };
};
