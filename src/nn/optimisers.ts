import * as v from 'valibot';
import { optionsOf, parse, real } from '../arguments.js';
import { Arena } from '../runtime/arena.js';
import type { Operands, Stream } from '../runtime/stream.js';
import { embedding, squaredNorm } from './operations.js';
import type { Gradient, Pass } from './pass.js';
import { Parameter, Tensor } from './tensor.js';

export interface ParameterGroup {
  parameters: readonly Parameter[];
  rate: number;
  /** L2 regularisation: `decay × weight` joins the gradient. */
  decay?: number;
}

export interface OptimiserOptions {
  /** Scales the gradients down, all together, when their norm is above this. */
  clipNorm?: number;
}

const amount = real(0, 1e30);
const groupsSchema = v.array(
  optionsOf({ parameters: v.array(v.instance(Parameter)), rate: amount, decay: v.optional(amount) }),
);
const clipEntry = { clipNorm: v.optional(amount) };

function unfrozenGradient(pass: Pass, weight: Parameter): Gradient | undefined {
  const gradient = pass.sparseGradient(weight);
  if (!gradient || weight.frozenRows === 0) return gradient;
  const rows = gradient.rows?.values ?? new Int32Array(weight.rows).map((_, row) => row);
  const places = rows.map((_, place) => place).filter((place) => rows[place] >= weight.frozenRows);
  return {
    values: embedding(pass, gradient.values, pass.indices(places)),
    rows: pass.indices(places.map((place) => rows[place])),
  };
}

/** Of an embedding table, a step changes only the rows that the batch used, and only their running state. */
export abstract class Optimiser {
  readonly groups: readonly ParameterGroup[];
  readonly #clipNorm: number | undefined;
  readonly #states = new Map<Parameter, { steps: number; tensors: Tensor[] }>();
  readonly #stateTensors: number;
  #arena: Arena | undefined;

  protected constructor(
    groups: readonly ParameterGroup[],
    clipNorm: number | undefined,
    stateTensors: number,
  ) {
    this.groups = parse(groupsSchema, groups, 'groups');
    this.#clipNorm = clipNorm;
    this.#stateTensors = stateTensors;
  }

  protected abstract update(pass: Pass, operands: Operands, state: Tensor[], step: number): void;

  /** Applies the gradients of `pass`, after its `backward`. Every group's rate is multiplied by `rateScale`. */
  step(pass: Pass, rateScale = 1): void {
    const updates = this.groups.flatMap(({ parameters, rate, decay = 0 }) =>
      parameters.flatMap((weight) => {
        const gradient = unfrozenGradient(pass, weight);
        return gradient
          ? [{ weight, gradient: gradient.values, rows: gradient.rows, rate: rate * rateScale, decay }]
          : [];
      }),
    );
    const clipNorm = this.#clipNorm;
    const gradients = updates.map(({ gradient }) => gradient);
    const clipping =
      clipNorm === undefined ? { clipNorm: 0 } : { clipNorm, squaredNorm: squaredNorm(pass, gradients) };
    for (const operands of updates) {
      const state = this.#stateOf(operands.weight, pass.stream);
      this.update(pass, { ...operands, ...clipping }, state.tensors, ++state.steps);
    }
  }

  /** @internal The running state of each parameter in turn, to save or to restore. */
  states(stream: Stream): { steps: number; tensors: Tensor[] }[] {
    return this.groups.flatMap(({ parameters }) =>
      parameters.filter(({ frozen }) => !frozen).map((weight) => this.#stateOf(weight, stream)),
    );
  }

  /** Frees the running state. */
  close(): void {
    this.#arena?.close();
  }

  #stateOf(weight: Parameter, { device }: Stream): { steps: number; tensors: Tensor[] } {
    this.#arena ??= new Arena(device.native);
    const arena = this.#arena;
    const state = this.#states.get(weight) ?? {
      steps: 0,
      tensors: Array.from({ length: this.#stateTensors }, () => new Tensor(arena, { shape: weight.shape })),
    };
    this.#states.set(weight, state);
    return state;
  }
}

const sgdSchema = optionsOf({ ...clipEntry, momentum: v.optional(real(0, 1), 0) });

export class Sgd extends Optimiser {
  readonly #momentum: number;

  constructor(groups: readonly ParameterGroup[], options: OptimiserOptions & { momentum?: number } = {}) {
    const { clipNorm, momentum } = parse(sgdSchema, options, 'options');
    super(groups, clipNorm, momentum > 0 ? 1 : 0);
    this.#momentum = momentum;
  }

  protected update(pass: Pass, operands: Operands, [velocity]: Tensor[]): void {
    pass.run('sgd', { ...operands, velocity, momentum: this.#momentum });
  }
}

interface AdamSettings {
  beta1: number;
  beta2: number;
  epsilon: number;
}

const adamSchema = optionsOf({
  ...clipEntry,
  beta1: v.optional(real(0, 0.999999), 0.9),
  beta2: v.optional(real(0, 0.999999), 0.999),
  epsilon: v.optional(real(1e-30, 1), 1e-8),
});

export class Adam extends Optimiser {
  readonly #settings: AdamSettings;

  constructor(groups: readonly ParameterGroup[], options: OptimiserOptions & Partial<AdamSettings> = {}) {
    const { clipNorm, ...settings } = parse(adamSchema, options, 'options');
    super(groups, clipNorm, 2);
    this.#settings = settings;
  }

  protected update(pass: Pass, operands: Operands, [mean, variance]: Tensor[], step: number): void {
    pass.run('adam', { ...operands, ...this.#settings, mean, variance, step });
  }
}
