import { totalmem } from 'node:os';
import { invalidArgument, optionsOf, parse } from '../arguments.js';
import { SentishiftError } from '../errors.js';
import { addon, type InstructionSet } from './addon.js';
import { findCard, noGpu } from './cuda-addon.js';
import { Device, type DeviceOptions, deviceEntries } from './device.js';
import { disagreement, type Work } from './quick-check.js';
import { defaultThreads } from './threads.js';

// Models with the same settings share threads and memory, so that loading several does not overload the cores.
const devices = new Map<string, Device>();

function shared(key: string, make: () => Device): Device {
  const device = devices.get(key) ?? make();
  devices.set(key, device);
  return device;
}

function chooseInstructionSet(): InstructionSet {
  const sets = addon().instructionSets();
  const wanted = process.env.SENTISHIFT_ISA;
  const set = wanted ? sets.find(({ name }) => name === wanted) : sets[0];
  if (set) return set;
  const names = sets.map(({ name }) => name).join(', ');
  throw invalidArgument('SENTISHIFT_ISA', `one of ${names} on this processor`, wanted);
}

function cpuDevice(threads: number): Device {
  const set = chooseInstructionSet();
  return shared(`${set.name} ${threads}`, () => {
    const memoryLimit = Math.min(totalmem(), process.constrainedMemory() || Infinity);
    const native = new (addon().Device)({ instructionSet: set.name, threads, memoryLimit }, SentishiftError);
    // A batch's activations should stay in cache, and the BiLSTM takes sequences six at a time.
    return new Device('cpu', native, threads, set, { tokens: 2048, multiple: 6, mostTokens: 8192 });
  });
}

function cudaDevice(threads: number): Device {
  return shared(`cuda ${threads}`, () => {
    const { addon: cuda, card } = findCard();
    const device = new Device(
      'cuda',
      new cuda.Device({ threads, memoryLimit: card.memory }, SentishiftError),
      threads,
      { name: card.name, forScoring: 'bf16', forTraining: 'bf16' },
      // A batch takes as long as its longest text until every multiprocessor has eight of them.
      { tokens: 65_536, multiple: 8, mostTokens: 131_072 },
    );
    // `process.exit` skips the addon's own clean-up.
    process.once('exit', () => device.native.stopThreads());
    return device;
  });
}

const passedChecks = new Set<string>();

function checkedCudaDevice(threads: number, work: Work): Device {
  const device = cudaDevice(threads);
  const wrong = passedChecks.has(work) ? undefined : disagreement(device, cpuDevice(threads), work);
  if (wrong) throw noGpu(`${device.name} disagrees with the CPU on a test network (${wrong})`);
  passedChecks.add(work);
  return device;
}

/** Once `auto` has passed a GPU over, it stays with the CPU, so that one program's models agree. */
let passedOver = false;

export function getDevice(options: DeviceOptions = {}): Device {
  return deviceFor('training', options);
}

export function deviceFor(work: Work, options: DeviceOptions): Device {
  const { device = 'auto', threads = defaultThreads().threads } = parse(
    optionsOf(deviceEntries),
    options,
    'options',
  );
  if (device === 'cpu' || (device === 'auto' && passedOver)) return cpuDevice(threads);
  try {
    return checkedCudaDevice(threads, work);
  } catch (error) {
    if (device === 'cuda' || !(error instanceof SentishiftError)) throw error;
    passedOver = true;
    return cpuDevice(threads);
  }
}
