import * as tf from '@tensorflow/tfjs';
import { unpad } from '../batching';
import { ADAM, type Choices, type Open, REFERENCE_SIZE, type Setup, type Task } from '../contract';
import { bilstmInputs, readWeights } from '../weights';
import { SparseAdam } from './tfjs-adam';
import { aspects } from './tfjs-aspects';
import { mmd, tree } from './tfjs-kernels';
import { AcBiLstm, Batch, BiLstm, LSTM_FORMS, type LstmForm } from './tfjs-model';
import { valuesOf, type Work } from './tfjs-work';

const score: Work = (weights, { settings }) => {
  const model = new AcBiLstm(weights, settings.lstm as LstmForm);
  return (examples) => {
    const batch = new Batch(examples);
    const ids = tf.tensor1d(batch.ids, 'int32');
    return { run: () => [tf.softmax(model.logits(tf.gather(model.embedding, ids), batch))] };
  };
};

const train: Work = (weights, { settings }) => {
  const model = new AcBiLstm(weights, settings.lstm as LstmForm);
  const adam = tf.train.adam(ADAM.rate, ADAM.beta1, ADAM.beta2, ADAM.epsilon);
  const sparseAdam = settings.embedding === 'sparse' ? new SparseAdam(model.embedding) : undefined;
  const [words, width] = weights['embedding.weight'].shape;
  const [classes] = weights['output.weight'].shape;
  return (examples) => {
    const batch = new Batch(examples);
    const ids = tf.tensor1d(batch.ids, 'int32');
    const labels = tf.oneHot(
      examples.map(({ label }) => label),
      classes,
    );
    const distinct = [...new Set(batch.ids)];
    const rows = tf.tensor1d(distinct, 'int32');
    const slots = sparseAdam ? batch.ids.map((id) => distinct.indexOf(id)) : batch.ids;
    const indices = tf.tensor(slots, [slots.length, 1], 'int32');
    const lossAndGradients = tf.valueAndGrads((embedded) =>
      tf.losses.softmaxCrossEntropy(labels, model.logits(embedded, batch)),
    );
    const run = () => {
      const { value, grads } = lossAndGradients([tf.gather(model.embedding, ids), ...model.variables]);
      const named = model.variables.map(({ name }, i) => ({ name, tensor: grads[i + 1] }));
      const summed = tf.scatterND(indices, grads[0], [sparseAdam ? distinct.length : words, width]);
      if (sparseAdam) sparseAdam.step(rows, summed);
      else named.push({ name: model.embedding.name, tensor: summed });
      adam.applyGradients(named);
      return [value];
    };
    return { run };
  };
};

const bilstm: Work = (weights, { task, settings }) => {
  const layer = new BiLstm(weights, settings.lstm as LstmForm);
  return (examples) => {
    const batch = new Batch(examples);
    const inputs = tf.tensor(bilstmInputs(weights, batch.ids), [batch.ids.length, REFERENCE_SIZE.filters]);
    const forward = () => layer.forward(inputs, batch);
    const output = ([rows]: tf.Tensor[]) => unpad(examples, valuesOf([rows]), rows.shape[1] as number);
    if (task === 'bilstm') return { run: () => [forward()], output };
    const ones = tf.tile(batch.mask, [1, 2 * REFERENCE_SIZE.hidden]);
    return { run: () => [tf.grads(forward)([inputs, ...layer.variables], ones)[0]], output };
  };
};

const MMD_TILES: Record<string, number[]> = {
  node: [512, 256, 1024],
  'node-gpu': [2048, 1024],
  wasm: [256, 512],
};

const WORK: Partial<Record<Task, Work>> = {
  score,
  aspects,
  train,
  bilstm,
  'bilstm-backward': bilstm,
  mmd,
  tree,
};

async function startBackEnd({ variant, device, rehearsal, threads }: Setup): Promise<string> {
  let version = `tfjs ${tf.version.tfjs}, ${variant} back end`;
  const native = variant.startsWith('node');
  if (native) {
    process.env.TF_NUM_INTRAOP_THREADS = String(threads);
    process.env.TF_NUM_INTEROP_THREADS = '1';
    process.env.OMP_NUM_THREADS = String(threads);
    // oneDNN's cost for each call outweighs its kernels on an LSTM's small operations.
    process.env.TF_ENABLE_ONEDNN_OPTS ??= '0';
    const onCard = device === 'cuda' && !rehearsal;
    require(onCard ? '@tensorflow/tfjs-node-gpu' : '@tensorflow/tfjs-node');
    const backEnd = tf.backend() as unknown as { binding: { TF_Version: string }; isUsingGpuDevice: boolean };
    if (onCard && !backEnd.isUsingGpuDevice) throw new Error('TensorFlow found no GPU that it can use');
    version += `, libtensorflow ${backEnd.binding.TF_Version}`;
  } else if (variant === 'wasm') {
    require('@tensorflow/tfjs-backend-wasm');
  }
  tf.enableProdMode();
  if (!(await tf.setBackend(native ? 'tensorflow' : variant))) {
    throw new Error(`the ${variant} back end did not start`);
  }
  return version;
}

/** Only a read waits for the card. Scores and losses are wanted whole, and other results not at all. */
function waitFor(result: tf.Tensor, task: Task): void {
  const whole = task === 'score' || task === 'aspects' || task === 'train';
  tf.tidy(() => void (whole ? result : tf.slice(result, [0, 0], [1, 1])).dataSync());
}

export const open: Open = async (setup) => {
  const { variant, device } = setup;
  const version = await startBackEnd(setup);
  return {
    version,

    choices(task): Choices {
      if (task === 'mmd') return { tile: MMD_TILES[variant] };
      if (task === 'tree') return {};
      // Plain JavaScript spends its time in the matrix products, which all forms share.
      const choices: Choices = { lstm: variant === 'cpu' ? ['ops'] : [...LSTM_FORMS] };
      if (task !== 'train') choices.batchTokens = device === 'cuda' ? [131_072, 32_768] : [8192, 4096, 16384];
      // The others run too few tokens to spread the cost of a dense update over.
      else choices.embedding = variant.startsWith('node') ? ['sparse', 'dense'] : ['sparse'];
      return choices;
    },

    prepare(job) {
      tf.engine().startScope();
      const steps = job.batches.map((WORK[job.task] as Work)(readWeights(job.model), job));
      let results: tf.Tensor[] = [];
      return {
        precision: 'fp32',
        run(batch) {
          tf.dispose(results);
          results = tf.tidy(steps[batch].run);
          if (device === 'cuda') waitFor(results[results.length - 1], job.task);
        },
        output: (batch) => (steps[batch].output ?? valuesOf)(results),
        close() {
          tf.engine().endScope();
          tf.disposeVariables();
        },
      };
    },
  };
};
