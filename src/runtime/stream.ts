import type { Reply } from './addon.js';
import { Arena, Resource } from './arena.js';
import type { Device } from './device.js';

export type Operands = Record<string, Resource | number | string | undefined>;

/**
 * A queue of work that runs in order on a device's threads, beside other streams.
 * A blocking stream does the work at once instead, on the calling thread.
 */
export class Stream extends Resource {
  constructor(
    readonly device: Device,
    readonly blocking = false,
  ) {
    super(new Arena(device.native), (native) => native.stream(blocking));
  }

  /** Checks the operands and returns. A failure while it runs comes from the next `read`. */
  run(name: string, operands: Operands): void {
    const plain: Record<string, number | string | undefined> = {};
    for (const key in operands) {
      const value = operands[key];
      plain[key] = value instanceof Resource ? value.handle : value;
    }
    this.device.native.run(this.handle, name, plain);
  }

  /** The tensors' values once all earlier work is done. */
  read(tensors: readonly Resource[]): Reply<Float32Array[]> {
    return this.device.native.read(
      this.handle,
      tensors.map((tensor) => tensor?.handle),
    );
  }

  /** Work already added still runs. */
  close(): void {
    this.arena.close();
  }
}
