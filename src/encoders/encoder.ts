import { fileError, fileName } from '../data/file-errors.js';
import { SentishiftError } from '../errors.js';
import { meanPool } from '../nn/operations.js';
import { Pass } from '../nn/pass.js';
import type { Precision, Reply } from '../runtime/addon.js';
import type { Device } from '../runtime/device.js';
import { batchesByLength, ragged } from '../runtime/ragged.js';
import { type Steps, waitForAll } from '../runtime/steps.js';
import type { Stream } from '../runtime/stream.js';
import { ASPECT_PARTS, aspectWindows } from './aspect-window.js';
import { type Checkpoint, type CheckpointId, locate, readCheckpoint } from './checkpoint.js';
import type { Reading } from './features.js';
import type { DownloadOptions } from './hub.js';
import type { Subwords } from './subwords.js';
import { Transformer } from './transformer.js';
import { type Window, windowsOf } from './windows.js';

/**
 * The share of the layers that is run. The last few serve the task that the checkpoint was trained on; leaving
 * them out classifies better, and sooner. A saved model depends on this.
 */
const DEPTH = 5 / 6;

/** On the CPU, enough rows to share each weight, and few enough for their activations to stay in cache. */
const BATCH_TOKENS = { cpu: 768, cuda: 16_384 };

/** Queueing more at once would hold up the event loop. */
const QUEUED_BATCHES = 16;

const TYPICAL_TEXT =
  'I bought this last year for my brother, and he still uses it every day. It is not perfect: the instructions ' +
  'were hard to follow and one part came broken, but they sent another quickly. 东西还不错，就是有点贵。';

/** Models over one commit share its weights. A folder could change, so it is read each time. */
const inUse = new Map<string, WeakRef<Encoder>>();

/** A frozen pretrained transformer, which gives each text one vector. */
export class Encoder {
  readonly id: CheckpointId;
  readonly subwords: Subwords;
  readonly network: Transformer;
  #users = 1;

  private constructor(
    device: Device,
    readonly precision: Precision,
    checkpoint: Checkpoint,
  ) {
    this.id = checkpoint.id;
    this.subwords = checkpoint.subwords;
    this.network = new Transformer(device, checkpoint, Math.ceil(DEPTH * checkpoint.architecture.layers));
  }

  static async open(
    device: Device,
    precision: Precision,
    source: string,
    options: DownloadOptions = {},
  ): Promise<Encoder> {
    let encoder: Encoder | undefined;
    try {
      const files = await locate(source, options);
      const key = JSON.stringify([files.name, files.revision, precision, device.name, device.threads]);
      const opened = inUse.get(key)?.deref();
      if (opened && opened.#users > 0) return opened.share();
      encoder = new Encoder(device, precision, await readCheckpoint(files, options.signal));
      await encoder.#calibrate();
      if (files.revision !== null) inUse.set(key, new WeakRef(encoder));
      return encoder;
    } catch (cause) {
      encoder?.close();
      const { code, message, path } = cause as NodeJS.ErrnoException;
      if (cause instanceof SentishiftError && code !== 'INVALID_ARGUMENT') throw cause;
      const reason = path ? fileError(cause, 'read', path).message : message;
      throw new SentishiftError('INVALID_MODEL', `cannot use the encoder ${fileName(source)}: ${reason}`, {
        cause,
      });
    }
  }

  widthOf(feature: Reading): number {
    return this.network.architecture.width * (feature === 'aspect' ? ASPECT_PARTS : 1);
  }

  /** A long text is read in windows of even length, whose vectors are averaged. Null for nothing to judge. */
  *features(stream: Stream, feature: Reading, texts: readonly string[]): Steps<(Float32Array | null)[]> {
    const [{ subwords }, { architecture }, width] = [this, this.network, this.widthOf(feature)];
    const windows = texts.map((text) =>
      feature === 'aspect'
        ? aspectWindows(text, subwords, architecture)
        : windowsOf(text, feature, subwords, architecture),
    );
    const tokens = BATCH_TOKENS[stream.device.kind];
    const batches = batchesByLength(
      windows.flat(),
      { tokens, multiple: 1, mostTokens: 2 * tokens },
      ({ ids }) => ids.length,
    );
    const start = (batch: Window[]): Reply<Float32Array[]> =>
      Pass.run(stream, { precision: this.precision }, (pass) => {
        const input = pass.tokens(ragged(batch.map(({ ids }) => ids)));
        const wanted = ragged(
          batch.flatMap(({ focus }, s) =>
            focus.map((group) => group.map((place) => input.offsets.values[s] + place)),
          ),
        );
        return pass.read(
          meanPool(pass, this.network.forward(pass, input, wanted.ids), pass.offsets(wanted.offsets)),
        );
      });
    const outputs: Float32Array[][] = [];
    for (let b = 0; b < batches.length; b += QUEUED_BATCHES)
      outputs.push(...(yield* waitForAll(batches.slice(b, b + QUEUED_BATCHES).map(start))));
    const vectors = new Map(
      batches.flatMap((batch, b) =>
        batch.map((window, row) => [window, outputs[b][0].slice(row * width, (row + 1) * width)]),
      ),
    );
    return windows.map((own) => {
      const features = own.map((window) => vectors.get(window) as Float32Array);
      if (features.length <= 1) return features[0] ?? null;
      return features[0].map((_, i) => features.reduce((sum, each) => sum + each[i], 0) / features.length);
    });
  }

  /** For one more user, who must close it once too. */
  share(): this {
    this.#users++;
    return this;
  }

  close(): void {
    if (--this.#users === 0) this.network.weights.close();
  }

  /** This also finds too few positions, tensors whose shapes do not fit, and weights that are not finite. */
  async #calibrate(): Promise<void> {
    const { opening, closing } = this.subwords;
    for (const text of ['a', '好']) windowsOf(text, 'prompt', this.subwords, this.network.architecture);
    const ids = [...opening, ...this.subwords.encode(TYPICAL_TEXT), ...closing].slice(
      0,
      this.network.architecture.positions,
    );
    const states = await this.network.calibrate(this.precision, ids);
    if (!states.every(Number.isFinite)) throw new Error('its weights are not finite');
  }
}
