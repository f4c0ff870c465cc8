import { readFileSync } from 'node:fs';
import { batchesFor, countTokens, isRagged, joined } from './batching';
import { checkTrees } from './check-trees';
import type { Child } from './child';
import type { Example, Job, Precision, Settings, Task } from './contract';
import { TASKS } from './tasks';

interface Metric {
  errorOf(got: Float32Array, wanted: Float32Array, leastScale: number): number;
  tolerance: Record<Precision, number>;
}

const METRICS: Record<'largest' | 'rms', Metric> = {
  /** The largest difference, as a share of the largest value. */
  largest: {
    errorOf(got, wanted, leastScale) {
      let [difference, largest] = [0, leastScale];
      for (let i = 0; i < wanted.length; i++) {
        difference = Math.max(difference, Math.abs(got[i] - wanted[i]));
        largest = Math.max(largest, Math.abs(wanted[i]));
      }
      return difference / largest;
    },
    tolerance: { fp32: 1e-3, bf16: 5e-2, fp16: 5e-2, int8: 1e-1 },
  },
  /** For a transformer, a few of whose states are far out in int8 however right the network is. */
  rms: {
    errorOf(got, wanted) {
      let [differences, values] = [0, 0];
      for (let i = 0; i < wanted.length; i++) {
        differences += (got[i] - wanted[i]) ** 2;
        values += wanted[i] ** 2;
      }
      return Math.sqrt(differences / values);
    },
    // The peers' int8 puts BERT-base out by 0.4 to 0.6, and leaving out its last layer by 0.8.
    tolerance: { fp32: 1e-3, bf16: 5e-2, fp16: 5e-2, int8: 0.75 },
  },
};

export interface Workload {
  task: Task;
  model: string;
  examples: Example[];
  /** In the task's unit. */
  size: number;
  trainingBatch?: number;
  /** Where a child may write its outputs. */
  file: string;
}

export interface Check {
  precision: Precision;
  /** Absent where there is no one right output. */
  error?: number;
  /** False where padding enters the result. Such a form is not held to the tolerance. */
  exact: boolean;
}

/** Prepares the child and runs it once. It throws if the output is wrong. */
export type Checker = (child: Child, settings: Settings) => Promise<Check>;

export function jobFor(workload: Workload, settings: Settings): Job {
  return { task: workload.task, model: workload.model, batches: batchesFor(workload, settings), settings };
}

function split(values: Float32Array, lengths: number[]): Float32Array[] {
  let end = 0;
  return lengths.map((length) => {
    end += length;
    return values.subarray(end - length, end);
  });
}

/** Prepares the child, and gives its output in an order that does not depend on the batching. */
async function runOnce(child: Child, workload: Workload, settings: Settings) {
  const { task, examples, file } = workload;
  const job = jobFor(workload, settings);
  const precision = await child.ask('prepare', job);
  // The second loss on one batch depends on the gradients and the update. Later steps cannot be
  // compared, since sparse and dense Adam then part ways.
  await child.ask('output', { batches: task === 'train' ? [0, 0] : [...job.batches.keys()], file });
  const values = new Float32Array(new Uint8Array(readFileSync(file)).buffer);
  const exact = settings.layout !== 'padded' || !job.batches.some(isRagged);
  const { rows } = TASKS[task];
  if (!rows) return { precision, exact, output: values };

  const width = values.length / (rows === 'text' ? examples.length : countTokens(examples));
  const order = job.batches.flat();
  const byText = split(
    values,
    order.map(({ ids }) => width * (rows === 'text' ? 1 : ids.length)),
  );
  return { precision, exact, output: joined(examples.map((example) => byText[order.indexOf(example)])) };
}

export async function checkerFor(workload: Workload, reference: Child): Promise<Checker> {
  const { check = 'largest', leastScale = 0, parts = (length: number) => [length] } = TASKS[workload.task];
  if (check === 'trees') {
    return async (child, settings) => {
      const { output, ...form } = await runOnce(child, workload, settings);
      checkTrees(workload.examples, output);
      return form;
    };
  }

  const { errorOf, tolerance } = METRICS[check];
  const { output: expected } = await runOnce(reference, workload, {});
  return async (child, settings) => {
    const { output, precision, exact } = await runOnce(child, workload, settings);
    if (output.length !== expected.length)
      throw new Error(`gave ${output.length} values, not ${expected.length}`);
    const [got, wanted] = [output, expected].map((values) => split(values, parts(values.length)));
    const error = Math.max(
      ...wanted.map((part, p) => errorOf(got[p], part, precision === 'int8' ? leastScale : 0)),
    );
    if (!Number.isFinite(error) || (exact && error > tolerance[precision])) {
      throw new Error(`differs from the reference by ${error.toPrecision(2)}, above ${tolerance[precision]}`);
    }
    return { precision, error, exact };
  };
}
