import { totalmem } from 'node:os';
import * as v from 'valibot';
import { integer, invalidArgument, oneOf, optionsOf, parse } from '../arguments.js';
import { SentishiftError } from '../errors.js';
import { addon, type InstructionSet, type NativeDevice, type Precision } from './addon.js';
import type { BatchShape } from './ragged.js';
import { Stream } from './stream.js';
import { defaultThreads } from './threads.js';

export const DEVICES = ['auto', 'cpu', 'cuda'] as const;
export const PRECISIONS = ['auto', 'fp32', 'bf16', 'int8'] as const;

export type PrecisionChoice = (typeof PRECISIONS)[number];

export interface DeviceOptions {
  device?: (typeof DEVICES)[number];
  /** By default, the cores that this process may use. */
  threads?: number;
}

export interface ComputeOptions extends DeviceOptions {
  /** The number format of matrix products. `auto` takes the quickest that the device has. */
  precision?: PrecisionChoice;
}

export const deviceEntries = { device: v.optional(oneOf(DEVICES)), threads: v.optional(integer(1, 1024)) };
export const computeEntries = { ...deviceEntries, precision: v.optional(oneOf(PRECISIONS), 'auto') };

/** Threads and a pool of memory. */
export class Device {
  readonly kind = 'cpu';
  readonly native: NativeDevice;
  /** A batch's activations should stay in cache, and the BiLSTM takes sequences six at a time. */
  readonly batchShape: BatchShape = { tokens: 4096, multiple: 6, mostTokens: 8192 };
  /** The default stream. */
  readonly stream: Stream;
  readonly blockingStream: Stream;

  constructor(
    readonly instructionSet: InstructionSet,
    readonly threads: number,
  ) {
    const memoryLimit = Math.min(totalmem(), process.constrainedMemory() || Infinity);
    const options = { instructionSet: instructionSet.name, threads, memoryLimit };
    this.native = new (addon().Device)(options, SentishiftError);
    this.stream = new Stream(this);
    this.blockingStream = new Stream(this, true);
  }

  scoringPrecision(choice: PrecisionChoice): Precision {
    return choice === 'auto' ? this.instructionSet.forScoring : choice;
  }

  /** Gradients have no int8 form, so that choice trains as `auto` does. */
  trainingPrecision(choice: PrecisionChoice): Precision {
    return choice === 'auto' || choice === 'int8' ? this.instructionSet.forTraining : choice;
  }
}

function chooseInstructionSet(): InstructionSet {
  const sets = addon().instructionSets();
  const wanted = process.env.SENTISHIFT_ISA;
  const set = wanted ? sets.find(({ name }) => name === wanted) : sets[0];
  if (set) return set;
  const names = sets.map(({ name }) => name).join(', ');
  throw invalidArgument('SENTISHIFT_ISA', `one of ${names} on this processor`, wanted);
}

// Models with the same settings share threads, so that loading several does not overload the cores.
const devices = new Map<string, Device>();

export function getDevice(options: DeviceOptions = {}): Device {
  const { device: kind, threads = defaultThreads().threads } = parse(
    optionsOf(deviceEntries),
    options,
    'options',
  );
  if (kind === 'cuda')
    throw new SentishiftError('DEVICE_UNAVAILABLE', 'this build has no CUDA back end; use cpu');
  const instructionSet = chooseInstructionSet();
  const key = `${instructionSet.name} ${threads}`;
  const device = devices.get(key) ?? new Device(instructionSet, threads);
  devices.set(key, device);
  return device;
}
