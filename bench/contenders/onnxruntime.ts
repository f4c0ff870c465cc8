import { spawnSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { env, InferenceSession, Tensor } from 'onnxruntime-node';
import { padIds, unpad } from '../batching';
import { type Example, type Open, type Precision, REFERENCE_SIZE } from '../contract';
import { PYTHON } from '../entrants';
import { bilstmInputs, readWeights } from '../weights';

function exportGraphs(model: string, precision: Precision, convolutions: string[]): string {
  const folder = mkdtempSync(join(dirname(model), 'onnx-'));
  const script = join(__dirname, 'export_onnx.py');
  const { error, status, stderr } = spawnSync(PYTHON, [script, model, folder, precision, ...convolutions]);
  if (status !== 0) {
    throw new Error(`the export failed: ${error?.message ?? String(stderr).trim().split('\n').at(-1)}`);
  }
  return folder;
}

export const open: Open = ({ variant, threads, model }) => {
  const [precision, folded] = variant.split('-') as [Precision, string?];
  const convolution = folded ? ['folded'] : ['taps', 'conv1d'];
  const folder = exportGraphs(model, precision, convolution);
  const weights = readWeights(model);
  const [words] = weights['embedding.weight'].shape;

  function inputsFor(batch: Example[], wholeModel: boolean): Tensor {
    const ids = padIds(batch, wholeModel ? words : 0);
    const shape = [ids.length, batch.length];
    return wholeModel
      ? new Tensor('int64', ids.flat(), shape)
      : new Tensor(bilstmInputs(weights, ids.flat()), [...shape, REFERENCE_SIZE.filters]);
  }

  return {
    version: `onnxruntime-node ${env.versions.node}`,

    choices(task) {
      const common = {
        layout: ['packed', 'padded'],
        batchTokens: [2048, 512, 1024, 4096, 8192],
        threads: [threads, 1],
      };
      if (task === 'score') return { convolution, ...common };
      return task === 'bilstm' && !folded ? common : null;
    },

    async prepare({ task, batches, settings }) {
      const graph = join(folder, `${settings.layout}-${settings.convolution ?? 'bilstm'}.onnx`);
      const session = await InferenceSession.create(graph, { intraOpNumThreads: Number(settings.threads) });
      const feeds = batches.map((batch) => ({
        inputs: inputsFor(batch, task === 'score'),
        // The export drops an input that the graph never reads.
        ...(session.inputNames.includes('lengths') && {
          lengths: new Tensor(
            'int64',
            batch.map(({ ids }) => ids.length),
          ),
        }),
      }));
      let result: Float32Array;
      return {
        precision,
        async run(batch) {
          result = (await session.run(feeds[batch])).outputs.data as Float32Array;
        },
        output: (batch) =>
          task === 'score' ? result : unpad(batches[batch], result, 2 * REFERENCE_SIZE.hidden),
        close: () => session.release(),
      };
    },
  };
};
