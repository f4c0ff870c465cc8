import { SentishiftError } from '../errors.js';
import { loadNative, PACKAGE_ROOT } from './package-root.js';
import type { Ragged } from './ragged.js';

export type Precision = 'fp32' | 'bf16' | 'int8';

/** Names a native object. It is valid until freed, and only on the device that made it. */
export type Handle = number;

/** What a stream gives back: the value itself from a blocking stream, and otherwise a promise of it. */
export type Reply<T> = T | Promise<T>;

export interface InstructionSet {
  name: string;
  /** The quickest precisions that it has. */
  forScoring: Precision;
  forTraining: Precision;
}

export interface Encoded extends Ragged {
  /** For each text, how many of its tokens are known words or emoji. */
  meaningful: Int32Array;
}

/** Every method checks its arguments, and throws the error class that the device was made with. */
export interface NativeDevice {
  /** Reads as zeros until written. */
  allocate(rows: number, columns: number): Handle;
  /** With `scales`, the values are int8 codes and each row has a scale. */
  upload(rows: number, columns: number, values: Float32Array | Int8Array, scales?: Float32Array): Handle;
  indices(values: Int32Array): Handle;
  /** One word a line; the first stands for every unknown word. */
  vocabulary(words: string): Handle;
  stream(blocking: boolean): Handle;
  /** Work in flight keeps what it uses. */
  free(handles: Handle[]): void;
  /** Names and operands are those of native/ops. */
  run(stream: Handle, name: string, operands: Record<string, Handle | number | string | undefined>): void;
  read(stream: Handle, tensors: Handle[]): Reply<Float32Array[]>;
  /** With an `order` above 1, these two also read each run of up to that many tokens, joined by spaces. */
  encode(stream: Handle, vocabulary: Handle, texts: readonly string[], order?: number): Reply<Encoded>;
  countWords(
    stream: Handle,
    texts: readonly string[],
    order?: number,
  ): Reply<{ words: string[]; counts: Int32Array }>;
  /** Gives pooled memory back to the system. */
  trim(): void;
  /** For the process's exit. Only blocking streams work afterwards. */
  stopThreads(): void;
  bytesInUse(): number;
}

export interface NativeOptions {
  threads: number;
  memoryLimit: number;
}

export interface Addon {
  Device: new (
    options: NativeOptions & { instructionSet: string },
    errorClass: typeof SentishiftError,
  ) => NativeDevice;
  /** Those that this processor has, best first. */
  instructionSets(): InstructionSet[];
  /** Runs the matrix micro-kernel in the L1 cache on the calling thread, and counts its arithmetic operations. */
  exercise(instructionSet: string, precision: Precision, repeats: number): number;
  /** `spans` holds each word's start and end. */
  tokenize(text: string): { words: string[]; spans: Int32Array };
  spans(text: string): Int32Array;
}

export function addonPath(): string {
  return process.env.SENTISHIFT_ADDON || require('node-gyp-build').resolve(PACKAGE_ROOT);
}

export function firstLine(error: unknown): string {
  return (error as Error).message.trim().split('\n')[0];
}

let loaded: Addon | undefined;

export function addon(): Addon {
  try {
    loaded ??= loadNative(addonPath()) as Addon;
    return loaded;
  } catch (cause) {
    throw new SentishiftError(
      'ADDON_UNAVAILABLE',
      `cannot load the native addon (${firstLine(cause)}); run "npm rebuild sentishift", or in a bundle set SENTISHIFT_HOME to the package's folder`,
      { cause },
    );
  }
}
