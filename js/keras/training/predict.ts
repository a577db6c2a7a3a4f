// `predict`: runs the lowered graph on one batch after another.

import { nextTask } from '#platform';
import { invalidArgument, OpError } from '../../base/errors.js';
import { checkOptions } from '../../base/options.js';
import { DEFAULT_SIGNATURE } from '../../model/signature.js';
import { concat } from '../../ops/join-split.js';
import { cast } from '../../ops/math-functions.js';
import { expandDims } from '../../ops/shape.js';
import type { RunLimits } from '../../run/run-limits.js';
import { dispose, eagerly } from '../../values/lifetime.js';
import { isTracing } from '../../values/mode.js';
import type { Tensor } from '../../values/tensor.js';
import { KerasTensor } from '../engine/keras-tensor.js';
import { mapInstances, type Nested } from '../engine/nested.js';
import type { LayeredModel } from '../model/layered-model.js';
import { requireCounts } from '../parts/makers.js';
import { isBatchSource } from './batches.js';
import { Reader, startFor, type Examples } from './examples.js';
import { MILLISECONDS_PER_TASK } from './job.js';
import type { Verbosity } from './progress.js';

/** The options of `predict`. */
export interface PredictOptions extends Pick<RunLimits, 'signal'> {
  /** By default the size that the model's input fixes, or from 32 to 256 as the examples are large or small. */
  batchSize?: number;
  /** It prints nothing either way. */
  verbose?: Verbosity;
}

// A default batch has about this many elements.
const ELEMENTS_PER_BATCH = 2 ** 16;

function defaultBatchSize({ inputs, count }: Examples): number {
  const perExample = inputs.reduce((sum, { size }) => sum + size!, 0) / count;
  return Math.min(Math.max(Math.floor(ELEMENTS_PER_BATCH / perExample) || 0, 32), 256);
}

/** The batches of one call, and their results. */
class Prediction {
  readonly results: Record<string, Tensor>[] = [];
  readonly #reader: Reader;
  readonly #examples: Examples;
  readonly #batchSize: number | undefined;

  constructor(
    private readonly model: LayeredModel,
    x: unknown,
    options: PredictOptions,
  ) {
    const { batchSize } = checkOptions('predict()', options, 'batchSize', 'verbose', 'signal');
    requireCounts(1, { batchSize });
    if (isTracing()) {
      throw new OpError(
        'FAILED_PRECONDITION',
        'predict() computes at once. In a graph or a traced function, use model.apply(x)',
      );
    }
    if (isBatchSource(x))
      throw invalidArgument(
        'predict() takes arrays or tensors. For an iterable, call it on each batch',
      );
    startFor(model.network, x);
    this.#reader = Reader.of(model.network.wiring);
    this.#examples = this.#reader.read(x);
    this.#batchSize = batchSize;
  }

  *feeds(): Generator<Record<string, Tensor>> {
    const examples = this.#examples;
    const { count } = examples;
    const { all, names } = this.#reader.inputs;
    const fixed = this.model.signatures[DEFAULT_SIGNATURE].inputs[names[0]].shape![0];
    const size = this.#batchSize ?? fixed ?? defaultBatchSize(examples);
    // Before the first batch has changed any state.
    if (fixed !== null && (Math.min(size, count) !== fixed || count % fixed !== 0)) {
      throw invalidArgument(
        `The model takes batches of exactly ${fixed} examples, but is given ${count} in batches of ${size}`,
      );
    }
    for (let start = 0; start === 0 || start < count; start += size) {
      const part = (x: Tensor) => (count <= size ? x : x.slice(`${start}:${start + size}`));
      const batch = eagerly(() =>
        examples.inputs.map((x, i) =>
          x.dtype === all[i].dtype ? part(x) : cast(part(x), all[i].dtype),
        ),
      );
      try {
        yield Object.fromEntries(names.map((name, i) => [name, batch[i]]));
      } finally {
        dispose(batch);
      }
    }
  }

  /** Arranged as the model's outputs are. */
  join(): Nested<Tensor> {
    const { results } = this;
    const { names } = this.#reader.outputs;
    const joined = (name: string) =>
      concat(
        results.map(({ [name]: part }) => (part.rank === 0 ? expandDims(part, 0) : part)),
        0,
      );
    const only = results.length === 1 ? results.pop() : undefined;
    const flat = only ? names.map((name) => only[name]) : eagerly(() => names.map(joined));
    const { outputs } = this.model.network.wiring;
    return flat.length === 1 && Array.isArray(outputs)
      ? flat[0]
      : mapInstances(KerasTensor, outputs, (_, i) => flat[i]);
  }

  [Symbol.dispose](): void {
    this.#examples[Symbol.dispose]();
    dispose(this.results);
  }
}

export function predict(model: LayeredModel, x: unknown, options: PredictOptions): Nested<Tensor> {
  using prediction = new Prediction(model, x, options);
  const { signal } = options;
  for (const feeds of prediction.feeds())
    prediction.results.push(eagerly(() => model.run(feeds, { signal })));
  return prediction.join();
}

export async function predictAsync(
  model: LayeredModel,
  x: unknown,
  options: PredictOptions,
): Promise<Nested<Tensor>> {
  using prediction = new Prediction(model, x, options);
  const { signal } = options;
  let turnedAt = performance.now();
  for (const feeds of prediction.feeds()) {
    prediction.results.push(await model.runAsync(feeds, { signal }));
    if (performance.now() - turnedAt < MILLISECONDS_PER_TASK) continue;
    await nextTask();
    turnedAt = performance.now();
  }
  return prediction.join();
}
