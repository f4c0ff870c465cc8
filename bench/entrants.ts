import { join } from 'node:path';
import type { Case } from './cases';
import { DEVICES, type DeviceKind, KERNEL_TASKS, LSTM_TASKS, type Task } from './contract';

export const PYTHON = process.env.PYTHON ?? join(__dirname, '.venv', 'bin', 'python');
const SPACY_PYTHON = process.env.SPACY_PYTHON ?? join(__dirname, '.spacy', 'bin', 'python');

export interface Entrant {
  /** The family, a hyphen and the variant. */
  name: string;
  family: string;
  variant: string;
  /** In `contenders/`. */
  file: string;
  /** The interpreter, if that is a Python file. */
  python: string;
  tasks: readonly Task[];
  /** `folded` is a peer given our precomputed table. It is shown apart, and is never the fastest peer. */
  role: 'ours' | 'peer' | 'folded';
  /** Where it computes. */
  device: DeviceKind;
  /** The values of `--device` under which it takes part. By default, only its own device. */
  runs: readonly DeviceKind[];
  env?: Record<string, string>;
  /** Above this many tokens, the entrant runs a part of the case and its time is scaled up. */
  tokenLimit?: Partial<Record<Task, number>>;
}

function family(
  name: string,
  file: string,
  variants: Record<string, readonly Task[]>,
  rest: Partial<Pick<Entrant, 'python' | 'role' | 'device' | 'runs' | 'env' | 'tokenLimit'>> = {},
): Entrant[] {
  return Object.entries(variants).map(([variant, tasks]) => ({
    name: `${name}-${variant}`,
    family: name,
    variant,
    file,
    python: PYTHON,
    tasks,
    role: variant.endsWith('-folded') ? 'folded' : 'peer',
    device: 'cpu',
    runs: [rest.device ?? 'cpu'],
    ...rest,
  }));
}

const NETWORKS: Task[] = [...LSTM_TASKS, ...KERNEL_TASKS, 'similarity-model', 'aspects', 'encode'];
const ALL: Task[] = [...NETWORKS, 'parse'];
const INFERENCE: Task[] = ['score', 'bilstm', 'aspects', 'encode'];
const TFJS_NODE: Task[] = [...LSTM_TASKS, 'mmd', 'tree', 'aspects'];

export const ENTRANTS: Entrant[] = [
  ...family('sentishift', 'sentishift.ts', { default: ALL, fp32: ALL, bf16: ALL }, { role: 'ours' }),
  ...family('onnxruntime', 'onnxruntime.ts', { fp32: INFERENCE, int8: INFERENCE, 'int8-folded': ['score'] }),
  ...family(
    'pytorch',
    'pytorch.py',
    { fp32: NETWORKS, bf16: NETWORKS, int8: ['score', 'encode'], 'bf16-folded': ['score'] },
    {
      // Otherwise glibc gives each large tensor back to the kernel, and page faults dominate.
      env: { MALLOC_TRIM_THRESHOLD_: '4000000000', MALLOC_MMAP_MAX_: '0' },
    },
  ),
  ...family(
    'spacy',
    'spacy_parser.py',
    { sm: ['parse'] },
    {
      python: SPACY_PYTHON,
      // It takes a process for each core instead.
      env: { OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1' },
    },
  ),
  ...family(
    'tfjs',
    'tfjs.ts',
    { node: TFJS_NODE },
    {
      tokenLimit: { train: 8192, bilstm: 8192, 'bilstm-backward': 8192 },
    },
  ),
  ...family(
    'sentishift-cuda',
    'sentishift.ts',
    { default: NETWORKS, fp32: NETWORKS },
    { role: 'ours', device: 'cuda' },
  ),
  // Shows where the card starts to pay.
  ...family('sentishift-cpu', 'sentishift.ts', { default: NETWORKS }, { role: 'ours', runs: ['cuda'] }),
  ...family(
    'pytorch-cuda',
    'pytorch.py',
    {
      'fp16-padded': [...LSTM_TASKS, 'similarity-model', 'aspects'],
      'fp16-packed': [...LSTM_TASKS, 'aspects'],
      // Only cuDNN's LSTM needs fp16, in which MMD's gradient would underflow.
      bf16: [...KERNEL_TASKS, 'encode'],
      fp32: NETWORKS,
      'fp16-folded': ['score'],
    },
    { device: 'cuda' },
  ),
  ...family(
    'tfjs',
    'tfjs.ts',
    { 'node-gpu': TFJS_NODE },
    {
      device: 'cuda',
      // Otherwise TensorFlow takes all of the card's memory, and rounds its fp32 products to TF32.
      env: { TF_FORCE_GPU_ALLOW_GROWTH: 'true', NVIDIA_TF32_OVERRIDE: '0' },
      tokenLimit: { train: 8192, 'bilstm-backward': 8192 },
    },
  ),
  ...family(
    'tfjs',
    'tfjs.ts',
    { wasm: [...LSTM_TASKS, 'mmd'] },
    {
      runs: DEVICES,
      tokenLimit: { score: 1024, train: 256, bilstm: 1024, 'bilstm-backward': 256 },
    },
  ),
  ...family(
    'tfjs',
    'tfjs.ts',
    { cpu: LSTM_TASKS },
    {
      runs: DEVICES,
      tokenLimit: { score: 128, train: 96, bilstm: 128, 'bilstm-backward': 128 },
    },
  ),
];

export function takesPart(
  { tasks, role }: Entrant,
  { task, bundled }: Pick<Case, 'task' | 'bundled'>,
): boolean {
  return tasks.includes(task) && (!bundled || role === 'ours');
}

/** Every output is checked against this entrant's, on either device. */
export const REFERENCE = 'sentishift-fp32';

/** The usual way to run such a model in Node, which the report gives a ratio of its own. */
export function baselineFor(device: DeviceKind, running: string[]): string {
  if (device === 'cpu') return 'tfjs-node';
  return running.includes('tfjs-node-gpu') ? 'tfjs-node-gpu' : 'tfjs-wasm';
}
