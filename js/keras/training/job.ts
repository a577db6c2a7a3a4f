// Job: what one call of `fit` or `evaluate` holds, and its loop over the batches of an epoch.

import '../../base/disposable.js';

import { eagerly } from '../../values/lifetime.js';
import { nextTask } from '#platform';
import { describeValue, invalidArgument } from '../../base/errors.js';
import { watchLimits } from '../../run/run-limits.js';
import type { KerasModel } from '../model/keras-model.js';
import { Epochs, feedOfExamples, feedOfSource, type BatchSource } from './batches.js';
import { type Examples } from './examples.js';
import { Hooks, type Callback, type Hook } from './hooks.js';
import { Progress, type Verbosity } from './progress.js';
import type { Mode, Stepper } from './stepper.js';
import { Tally, type Logs } from './tally.js';

/** The options that `fit` and `evaluate` share. */
export interface JobOptions {
  /** By default 32, or the size that the model's input declares. An iterable makes its own batches. */
  batchSize?: number;
  callbacks?: Callback | readonly Callback[];
  /** Once it is aborted, the call rejects with `CANCELLED`, between two steps. */
  signal?: AbortSignal;
  /** By default 1 for `fit`, and 0 for `evaluate`. */
  verbose?: Verbosity;
}

// The event loop gets a turn after this long, which is about once a frame.
export const MILLISECONDS_PER_TASK = 12;

const BATCH_HOOKS: Record<Mode, [begin: Hook[], end: Hook[]]> = {
  train: [
    ['onBatchBegin', 'onTrainBatchBegin'],
    ['onBatchEnd', 'onTrainBatchEnd'],
  ],
  test: [['onTestBatchBegin'], ['onTestBatchEnd']],
};

/** Steps run on the CPU, and a stateful model that ran on the GPU has left its states there. */
export async function bringToCpu({ variables }: KerasModel): Promise<void> {
  for (const variable of variables.filter(({ device }) => device !== 'cpu')) {
    using onGpu = eagerly(() => variable.read());
    using value = await onGpu.toCpu();
    eagerly(() => variable.assign(value));
  }
}

export class Job {
  readonly hooks: Hooks;
  readonly progress: Progress;
  readonly #signal: AbortSignal | undefined;
  readonly #checkSignal: (() => void) | undefined;
  readonly #examples: Examples[] = [];
  readonly #epochs: Epochs[] = [];
  #turnedAt = performance.now();

  constructor(
    private readonly model: KerasModel,
    { callbacks, signal, verbose }: JobOptions,
  ) {
    if (signal !== undefined && typeof signal?.addEventListener !== 'function') {
      throw invalidArgument(`signal must be an AbortSignal, but is ${describeValue(signal)}`);
    }
    model.trainer.requireCompiled();
    this.hooks = new Hooks(callbacks, model);
    this.progress = new Progress(verbose);
    this.#signal = signal;
    this.#checkSignal = watchLimits({ signal });
    this.#checkSignal?.();
  }

  stepperFor(x?: unknown): Stepper {
    return this.model.trainer.stepperFor(x);
  }

  /** They are freed with the job. */
  hold(examples: Examples): Examples {
    this.#examples.push(examples);
    return examples;
  }

  async read(x: unknown, y: unknown, sampleWeight: unknown): Promise<Examples> {
    return this.hold(await this.stepperFor(x).read(x, y, sampleWeight));
  }

  epochsOf(
    examples: Examples,
    batchSize: number | undefined,
    isShuffled: boolean,
    steps: number | undefined,
  ): Epochs {
    const stepper = this.stepperFor();
    const size = batchSize ?? stepper.declaredBatchSize ?? 32;
    stepper.requireBatchSize(Math.min(size, examples.count));
    stepper.requireBatchSize(examples.count % size || size);
    return new Epochs(feedOfExamples(examples, size, isShuffled), steps, 'x');
  }

  epochsFrom(
    source: BatchSource,
    steps: number | undefined,
    what: string,
    classWeights?: Float32Array,
  ): Epochs {
    const read = async (x: unknown, y: unknown, sampleWeight: unknown) => {
      const stepper = this.stepperFor(x);
      const batch = await stepper.read(x, y, sampleWeight);
      try {
        if (classWeights) stepper.weigh(batch, classWeights);
        return batch;
      } catch (error) {
        batch[Symbol.dispose]();
        throw error;
      }
    };
    this.#epochs.push(new Epochs(feedOfSource(source, read, this.#signal), steps, what));
    return this.#epochs.at(-1)!;
  }

  async runEpoch(
    mode: Mode,
    epochs: Epochs,
    isShown: boolean,
  ): Promise<[logs: Logs, numSteps: number]> {
    const { hooks, model, progress } = this;
    const [begin, end] = BATCH_HOOKS[mode];
    const [hasBegin, hasEnd] = [hooks.has(...begin), hooks.has(...end)];
    let tally: Tally | undefined;
    let index = 0;
    await bringToCpu(model);
    do {
      using batch = await epochs.next(index);
      if (!batch) break;
      if (hasBegin) await hooks.call(begin, index, {});
      this.#checkSignal?.();
      const stepper = this.stepperFor();
      stepper.run(mode, batch, (tally ??= new Tally(stepper.recipe)));
      if (hasEnd) await hooks.call(end, index, tally.logs);
      index++;
      const now = performance.now();
      if (now - this.#turnedAt < MILLISECONDS_PER_TASK) continue;
      if (isShown) progress.update(index, now, () => tally!.logs);
      await nextTask();
      this.#turnedAt = performance.now();
    } while (mode === 'test' || !model.stopTraining);
    progress.clear();
    return [tally!.logs, index];
  }

  async test(epochs: Epochs, isShown: boolean): Promise<[logs: Logs, numSteps: number]> {
    await this.hooks.call('onTestBegin', {});
    const result = await this.runEpoch('test', epochs, isShown);
    epochs.rewind();
    await this.hooks.call('onTestEnd', result[0]);
    return result;
  }

  [Symbol.dispose](): void {
    this.progress.clear();
    for (const each of this.#examples) each[Symbol.dispose]();
    for (const each of this.#epochs) each.rewind();
  }
}
