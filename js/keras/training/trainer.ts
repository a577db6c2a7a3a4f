// Trainer: how a model is compiled, which a file may have said, and whether it is being trained.

import { OpError } from '../../base/errors.js';
import { withDefaultGraph } from '../../values/mode.js';
import type { Network } from '../engine/network.js';
import { Compiled, type CompileOptions } from './compiled.js';
import { startFor } from './examples.js';
import type { Goal } from './metrics/metric.js';
import type { Stepper } from './stepper.js';
import type { TrainingState } from './stored-state.js';
import { lossKeys } from './tally.js';

export class Trainer {
  /** Whether the latest `fit` has data for validation. */
  validates = false;
  /** A file's settings are put to use only when they are needed, since most models only predict. */
  stored: { revive(): Compiled; asItWas(): TrainingState } | undefined;
  #compiled: Compiled | undefined;
  #failure: OpError | undefined;
  #isTraining = false;
  #isDisposed = false;

  constructor(private readonly network: Network) {}

  get compiled(): Compiled | undefined {
    if (!this.stored || this.#failure) return this.#compiled;
    try {
      this.#compiled = withDefaultGraph(null, this.stored.revive);
      this.stored = undefined;
    } catch (error) {
      if (!(error instanceof OpError)) throw error;
      this.#failure = error;
    }
    return this.#compiled;
  }

  compile(options: CompileOptions): void {
    this.#requireIdle('compile()');
    const compiled = new Compiled(this.network, options);
    const former = this.#compiled;
    if (former?.optimizer === compiled.optimizer) {
      [compiled.ownsOptimizer, former.ownsOptimizer] = [former.ownsOptimizer, false];
    }
    former?.dispose();
    this.#compiled = compiled;
    this.stored = this.#failure = undefined;
  }

  /** A sequential model that has no input yet takes it from `x`. */
  stepperFor(x?: unknown): Stepper {
    const compiled = this.requireCompiled();
    if (x !== undefined) startFor(this.network, x);
    return compiled.stepper;
  }

  requireCompiled(): Compiled {
    this.requireLive();
    const { compiled } = this;
    if (compiled) return compiled;
    const cause = this.#failure;
    const message = cause
      ? `The model cannot be compiled as its file says: ${cause.message}. Call compile() first`
      : 'The model has not been compiled. Call compile() first';
    throw new OpError('FAILED_PRECONDITION', message, { cause });
  }

  requireLive(): void {
    if (this.#isDisposed) throw new OpError('FAILED_PRECONDITION', 'This model has been disposed');
  }

  /** Refuses any other training until `train` is done. */
  async alone<T>(caller: string, train: () => Promise<T>): Promise<T> {
    this.#requireIdle(caller);
    this.requireCompiled();
    this.#isTraining = true;
    try {
      return await train();
    } finally {
      this.#isTraining = false;
    }
  }

  /** The keys of the logs, in their order. */
  get keys(): string[] {
    if (!this.compiled || !this.network.knownWiring) return [];
    const { recipe } = this.stepperFor();
    return [...lossKeys(recipe), ...recipe.logged.map(({ key }) => key)];
  }

  goalOf(key: string): Goal | undefined {
    const { recipe } = this.stepperFor();
    if (lossKeys(recipe).includes(key)) return 'min';
    return recipe.logged.find((each) => each.key === key)?.metric.measure.goal;
  }

  dispose(): void {
    this.#compiled?.dispose();
    this.#compiled = this.stored = undefined;
    this.#isDisposed = true;
  }

  #requireIdle(caller: string): void {
    this.requireLive();
    if (!this.#isTraining) return;
    throw new OpError(
      'FAILED_PRECONDITION',
      `The model is already being trained. Await that before ${caller}`,
    );
  }
}
