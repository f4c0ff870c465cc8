import { mentions } from './aspect-inputs';
import type { Corpus, DeviceKind, Example, Task } from './contract';
import { headInputs, mmdInputs, treeInputs } from './kernel-inputs';
import type { Sources } from './sources';
import { every, fixed, real, realBatches, strings, texts } from './text-inputs';

export interface Inputs {
  model: string;
  examples: Example[];
  /** In the task's unit. */
  size: number;
  /** Without it, no contender may run only a part of the case. */
  cut?: Corpus['cut'];
}

export interface Case {
  name: string;
  title: string;
  task: Task;
  /** A bundled model to use instead of the reference model. No peer runs such a case. */
  bundled?: string;
  /** Texts in a training step, if not `TRAINING_BATCH`. */
  trainingBatch?: number;
  /** The values of `--device` under which it runs, if not all. */
  runs?: DeviceKind[];
  inputs(sources: Sources): Promise<Inputs>;
}

const WIDE_TRAINING_BATCH = 256;

/** The kernels come first because they take little time, and so fit any time limit. */
export const CASES: Case[] = [
  { name: 'mmd', title: 'MMD with its gradient, 2 × 2,048 × 256', task: 'mmd', inputs: mmdInputs },
  { name: 'tree', title: 'Tree composition with backward, 512 × 20 words', task: 'tree', inputs: treeInputs },
  {
    name: 'similarity-head',
    title: 'Gradient similarity of a linear head, 2,000 × 768',
    task: 'similarity-head',
    inputs: headInputs,
  },
  {
    name: 'similarity-model',
    title: 'Gradient similarity of the whole AC-BiLSTM, 32 × 128',
    task: 'similarity-model',
    inputs: texts(fixed(32, 128)),
  },
  {
    name: 'score-bulk',
    title: 'Scoring every review',
    task: 'score',
    runs: ['cuda'],
    inputs: texts(every),
  },
  { name: 'score-reviews', title: 'Scoring real reviews', task: 'score', inputs: texts(real(512)) },
  { name: 'score-fixed', title: 'Scoring 64 × 128', task: 'score', inputs: texts(fixed(64, 128)) },
  { name: 'score-one', title: 'Scoring one text', task: 'score', inputs: texts(fixed(1, 32)) },
  { name: 'train-reviews', title: 'Training on real reviews', task: 'train', inputs: texts(realBatches(8)) },
  {
    name: 'train-wide',
    title: `Training on real reviews, ${WIDE_TRAINING_BATCH} a step`,
    task: 'train',
    trainingBatch: WIDE_TRAINING_BATCH,
    runs: ['cuda'],
    inputs: texts(realBatches(4, WIDE_TRAINING_BATCH)),
  },
  { name: 'train-fixed', title: 'Training on 32 × 128', task: 'train', inputs: texts(fixed(32, 128)) },
  { name: 'bilstm-ragged', title: 'BiLSTM, ragged', task: 'bilstm', inputs: texts(real(256)) },
  { name: 'bilstm-fixed', title: 'BiLSTM, 64 × 128', task: 'bilstm', inputs: texts(fixed(64, 128)) },
  {
    name: 'bilstm-wide',
    title: 'BiLSTM, 512 × 128',
    task: 'bilstm',
    runs: ['cuda'],
    inputs: texts(fixed(512, 128)),
  },
  {
    name: 'backward-ragged',
    title: 'BiLSTM with backward, ragged',
    task: 'bilstm-backward',
    inputs: texts(real(256)),
  },
  {
    name: 'backward-fixed',
    title: 'BiLSTM with backward, 64 × 128',
    task: 'bilstm-backward',
    inputs: texts(fixed(64, 128)),
  },
  {
    name: 'bundled',
    title: 'Scoring real reviews with the bundled model',
    task: 'score',
    bundled: 'en',
    inputs: texts(real(512)),
  },
  { name: 'aspects', title: 'Bi-IAN on mentions in real reviews', task: 'aspects', inputs: mentions(2048) },
  {
    name: 'encoder-reviews',
    title: 'BERT-base on real reviews',
    task: 'encode',
    inputs: texts(real(32), 'encoder'),
  },
  {
    name: 'encoder-fixed',
    title: 'BERT-base, 8 × 128',
    task: 'encode',
    inputs: texts(fixed(8, 128), 'encoder'),
  },
  { name: 'parse', title: 'Parsing real reviews', task: 'parse', runs: ['cpu'], inputs: strings(200) },
];
