import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { SentishiftError } from '../errors.js';
import { firstLine, type NativeDevice, type NativeOptions } from './addon.js';
import { loadNative, PACKAGE_ROOT } from './package-root.js';

export interface Card {
  name: string;
  /** Its compute capability, such as `9.0`. */
  capability: string;
  /** In bytes. */
  memory: number;
}

export interface CudaAddon {
  Device: new (options: NativeOptions, errorClass: typeof SentishiftError) => NativeDevice;
  /** The first visible card. If it cannot be used, this throws with the cause. */
  card(): Card;
}

export function cudaAddonPath(): string {
  return resolve(
    process.env.SENTISHIFT_CUDA_ADDON || join(PACKAGE_ROOT, 'prebuilds/cuda/sentishift-cuda.node'),
  );
}

export function noGpu(reason: string, cause?: unknown): SentishiftError {
  return new SentishiftError('DEVICE_UNAVAILABLE', `no usable GPU: ${reason}`, { cause });
}

export function findCard(): { addon: CudaAddon; card: Card } {
  const path = cudaAddonPath();
  if (!existsSync(path))
    throw noGpu(
      `there is no CUDA addon at ${path}; build it with "npm run build:cuda" in the package's folder`,
    );
  try {
    const addon: CudaAddon = loadNative(path);
    return { addon, card: addon.card() };
  } catch (cause) {
    const reason = firstLine(cause);
    if (/libcublas/.test(reason)) {
      throw noGpu(
        `cuBLAS does not load (${reason}); install it, or add its folder to LD_LIBRARY_PATH`,
        cause,
      );
    }
    const loaded = path in loadNative.cache;
    throw noGpu(loaded ? reason : `the CUDA addon does not load (${reason})`, cause);
  }
}
