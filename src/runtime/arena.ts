import { SentishiftError } from '../errors.js';
import type { Handle, NativeDevice } from './addon.js';

const abandoned = new FinalizationRegistry<{ native: NativeDevice; handles: Handle[] }>(
  ({ native, handles }) => {
    native.free(handles);
    native.trim();
  },
);

/** Owns native objects and frees them together. The garbage collector does so for an arena left open. */
export class Arena {
  readonly #native: NativeDevice;
  readonly #handles: Handle[] = [];
  #closed = false;

  constructor(native: NativeDevice) {
    this.#native = native;
    abandoned.register(this, { native, handles: this.#handles }, this);
  }

  add(create: (native: NativeDevice) => Handle): Handle {
    this.checkOpen();
    const handle = create(this.#native);
    this.#handles.push(handle);
    return handle;
  }

  checkOpen(): void {
    if (this.#closed)
      throw new SentishiftError('CLOSED', 'the pass, stream or weights that own this are closed');
  }

  close(): void {
    this.#closed = true;
    abandoned.unregister(this);
    this.#native.free(this.#handles.splice(0));
  }
}

/** A native object. Holding it keeps its arena from being collected. */
export class Resource {
  readonly #handle: Handle;

  constructor(
    protected readonly arena: Arena,
    create: (native: NativeDevice) => Handle,
  ) {
    this.#handle = arena.add(create);
  }

  get handle(): Handle {
    this.arena.checkOpen();
    return this.#handle;
  }
}
