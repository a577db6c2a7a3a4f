// Calls the callbacks of `fit` and `evaluate`.

import { describeValue, invalidArgument } from '../../base/errors.js';
import type { KerasModel } from '../model/keras-model.js';
import type { Logs } from './tally.js';

/** What `fit` is about to do. */
export interface Plan {
  epochs: number;
  /** Of an epoch, if it is known. */
  steps: number | undefined;
}

/**
 * An object with any of these methods. One that returns a promise is waited for. To end `fit`, set
 * `model.stopTraining`. A batch's logs are those of its epoch so far.
 */
export class Callback {
  /** For an instance of a class that extends this one, the model that is calling it. */
  declare model?: KerasModel;
  /** Before the first epoch. */
  onTrainBegin?(plan: Plan, model: KerasModel): unknown;
  /** After the last epoch, with its logs. */
  onTrainEnd?(logs: Partial<Logs>, model: KerasModel): unknown;
  /** In place of `onTrainEnd`, if `fit` fails or is aborted. */
  onTrainError?(error: unknown, model: KerasModel): unknown;
  /** Epochs count from 0. */
  onEpochBegin?(epoch: number, logs: Partial<Logs>, model: KerasModel): unknown;
  /** What it adds to `logs` goes into the history. */
  onEpochEnd?(epoch: number, logs: Logs, model: KerasModel): unknown;
  /** Before each step of training. */
  onBatchBegin?(batch: number, logs: Partial<Logs>, model: KerasModel): unknown;
  /** After each step of training. */
  onBatchEnd?(batch: number, logs: Logs, model: KerasModel): unknown;
  /** The same as `onBatchBegin`. */
  onTrainBatchBegin?(batch: number, logs: Partial<Logs>, model: KerasModel): unknown;
  /** The same as `onBatchEnd`. */
  onTrainBatchEnd?(batch: number, logs: Logs, model: KerasModel): unknown;
  /** Before a validation, or `evaluate`. */
  onTestBegin?(logs: Partial<Logs>, model: KerasModel): unknown;
  /** After a validation, or `evaluate`. */
  onTestEnd?(logs: Logs, model: KerasModel): unknown;
  /** Before each batch of those. */
  onTestBatchBegin?(batch: number, logs: Partial<Logs>, model: KerasModel): unknown;
  /** After each batch of those. */
  onTestBatchEnd?(batch: number, logs: Logs, model: KerasModel): unknown;
}

export type Hook = Exclude<keyof Callback, 'model'>;

const STAGES = ['Train', 'Epoch', 'Batch', 'TrainBatch', 'Test', 'TestBatch'];
const HOOKS = [
  'onTrainError',
  ...STAGES.flatMap((stage) => [`on${stage}Begin`, `on${stage}End`]),
] as Hook[];

function check(callback: Callback): Callback {
  const isObject = typeof callback === 'object' && callback !== null;
  // A misspelt method would never be called.
  const stray =
    isObject &&
    Object.keys(callback).find((key) => /^on[A-Z_]/.test(key) && !HOOKS.includes(key as Hook));
  if (
    isObject &&
    !stray &&
    HOOKS.every((hook) => !callback[hook] || typeof callback[hook] === 'function')
  ) {
    return callback;
  }
  throw invalidArgument(
    `A callback must be an object with some of the methods ${HOOKS.join(', ')}, but ` +
      (stray ? `has '${stray}'` : `is ${describeValue(callback)}`),
  );
}

export class Hooks {
  readonly #callbacks: Callback[];

  constructor(
    given: Callback | readonly Callback[] | undefined,
    private readonly model: KerasModel,
  ) {
    this.#callbacks = [given ?? []].flat().map(check);
    for (const each of this.#callbacks) if (each instanceof Callback) each.model = model;
  }

  has(...hooks: Hook[]): boolean {
    return this.#callbacks.some((callback) => hooks.some((hook) => callback[hook]));
  }

  async call(hooks: Hook | Hook[], ...args: unknown[]): Promise<void> {
    for (const callback of this.#callbacks) {
      for (const hook of [hooks].flat()) {
        await (callback[hook] as ((...all: unknown[]) => unknown) | undefined)?.(
          ...args,
          this.model,
        );
      }
    }
  }
}
