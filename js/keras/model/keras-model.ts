// KerasModel: a model made of layers, with Keras's methods for training and saving.

import { checkOptions } from '../../base/options.js';
import { describeValue, invalidArgument } from '../../base/errors.js';
import type { Files } from '../../files/write.js';
import type { Optimizer } from '../../optimizers/optimizer.js';
import type { Tensor } from '../../values/tensor.js';
import type { KerasTensor } from '../engine/keras-tensor.js';
import type { Nested } from '../engine/nested.js';
import { Functional, Sequential } from '../engine/network.js';
import { save, type KerasDestination, type SaveOptions } from '../saving/save.js';
import { snapshotOf } from '../saving/snapshot.js';
import type { BatchSource } from '../training/batches.js';
import type { CompileOptions } from '../training/compiled.js';
import type { Data } from '../training/examples.js';
import { evaluate, fit, runBatch } from '../training/fit.js';
import type {
  BatchOptions,
  EvaluateOptions,
  FitOptions,
  History,
  Scores,
} from '../training/fit.js';
import { predict, predictAsync, type PredictOptions } from '../training/predict.js';
import { trainingStateOf } from '../training/stored-state.js';
import { Trainer } from '../training/trainer.js';
import { asLayer, LayeredModel, type LayerLike } from './layered-model.js';
import { quantizeLayers, type QuantizeOptions } from './quantize.js';
import { summarize, type SummaryOptions } from './summary.js';

/** What `sequential` and `model` make, and what `loadModel` gives for a Keras file. */
export class KerasModel extends LayeredModel {
  /** A callback sets it to end `fit` after the current step. */
  stopTraining = false;
  /** @internal */
  readonly trainer = new Trainer(this.network);

  /**
   * Says how to train. An optimizer that is given by its name is freed with the model.
   *
   * @example
   * model.compile({ optimizer: 'adam', loss: 'sparse_categorical_crossentropy', metrics: ['accuracy'] });
   */
  compile(options: CompileOptions = {}): void {
    this.trainer.compile(options);
  }

  /** The one that `compile` or the model's file gave it. */
  get optimizer(): Optimizer | undefined {
    return this.trainer.compiled?.optimizer;
  }

  /** The keys of what `evaluate` gives, in their order. */
  get metricsNames(): string[] {
    return this.trainer.keys;
  }

  /**
   * Trains the model, on the CPU. Freezing or thawing a layer counts from the next step.
   *
   * @example
   * const { history } = await model.fit(x, y, { epochs: 10, validationSplit: 0.2 });
   */
  fit(batches: BatchSource, options?: FitOptions): Promise<History>;
  fit(x: Data, options: FitOptions): Promise<History>;
  fit(x: Data | BatchSource, y?: Data | null, options?: FitOptions): Promise<History>;
  fit(x: unknown, y?: unknown, options?: FitOptions): Promise<History> {
    return this.trainer.alone('fit()', () => {
      this.stopTraining = false;
      return fit(this, x, y, options);
    });
  }

  /**
   * The loss and the metrics, with dropout off.
   *
   * @example
   * const { loss, accuracy } = await model.evaluate(x, y);
   */
  evaluate(batches: BatchSource, options?: EvaluateOptions): Promise<Scores>;
  evaluate(x: Data, options: EvaluateOptions): Promise<Scores>;
  evaluate(x: Data | BatchSource, y?: Data | null, options?: EvaluateOptions): Promise<Scores>;
  evaluate(x: unknown, y?: unknown, options?: EvaluateOptions): Promise<Scores> {
    return evaluate(this, x, y, options);
  }

  /** Takes one step, and gives the loss and the metrics from before it. */
  trainOnBatch(x: Data, y?: Data | null, options: BatchOptions = {}): Promise<Scores> {
    return this.trainer.alone('trainOnBatch()', () => runBatch(this, 'train', x, y, options));
  }

  /** Like `evaluate`, with all of `x` as one batch. */
  testOnBatch(x: Data, y?: Data | null, options: BatchOptions = {}): Promise<Scores> {
    return runBatch(this, 'test', x, y, options);
  }

  /** The output for every example; or several, arranged as the model's are. They are yours to dispose. */
  predict<Out = Tensor>(x: Data, options: PredictOptions = {}): Out {
    return predict(this, x, options) as Out;
  }

  /** Like `predict`, on any device, and letting the event loop turn. */
  predictAsync<Out = Tensor>(x: Data, options: PredictOptions = {}): Promise<Out> {
    return predictAsync(this, x, options) as Promise<Out>;
  }

  /** Like `predict`, with all of `x` as one batch. */
  predictOnBatch<Out = Tensor>(x: Data): Out {
    return this.predict(x, { batchSize: Number.MAX_SAFE_INTEGER });
  }

  /**
   * Makes the weights of its dense, attention and embedding layers int8, as Keras does. They then
   * take a quarter of the memory, run faster, and are no longer trained.
   *
   * @example
   * model.quantize('int8', { filters: (layer) => layer.name !== 'head' });
   */
  quantize(mode: 'int8', options: QuantizeOptions = {}): void {
    // A file's optimizer has state for the weights that are about to go.
    void this.trainer.compiled;
    quantizeLayers(this.network.family, mode, options);
  }

  /** Prints a table of the layers, with their shapes and numbers of weights, and returns it. */
  summary(options: SummaryOptions = {}): string {
    return summarize(this.network, options);
  }

  override dispose(): void {
    this.trainer.dispose();
    super.dispose();
  }

  /**
   * Writes a `.keras` file, with the optimizer's state, if the name ends so or `format` says so; and
   * otherwise a SavedModel. The values are those at the call. Without a destination, it returns the
   * SavedModel's files or the `.keras` file's bytes.
   */
  override save(destination: KerasDestination, options?: SaveOptions): Promise<void>;
  override save(options: { format: 'keras' }): Promise<Uint8Array<ArrayBuffer>>;
  override save(options?: { format?: 'saved_model' }): Promise<Files>;
  override save(...args: unknown[]): Promise<unknown> {
    return save(args, {
      savedModel: (destination) => super.save(destination!),
      snapshot: () => snapshotOf(this, () => trainingStateOf(this)),
    });
  }
}

/** The options of `sequential`. */
export interface SequentialOptions {
  name?: string;
}

/**
 * A model in which each layer takes what the one before gives.
 *
 * @example
 * const model = tl.keras.sequential([tl.keras.input({ shape: [2] }), tl.keras.layers.dense(1)]);
 */
export function sequential(
  layers: readonly (LayerLike | KerasTensor)[] = [],
  options: SequentialOptions = {},
): KerasModel {
  if (!Array.isArray(layers)) {
    throw invalidArgument(`sequential() needs an array, but is given ${describeValue(layers)}`);
  }
  const network = new Sequential(checkOptions('sequential()', options));
  for (const layer of layers) network.add(asLayer(layer, 'sequential()'));
  return new KerasModel(network);
}

/** The options of `model`. */
export interface ModelOptions extends SequentialOptions {
  inputs: Nested<KerasTensor>;
  outputs: Nested<KerasTensor>;
}

/**
 * The model of the layers that lead from `inputs` to `outputs`.
 *
 * @example
 * const x = tl.keras.input({ shape: [2] });
 * const model = tl.keras.model({ inputs: x, outputs: tl.keras.layers.dense(1).apply(x) });
 */
export function model(options: ModelOptions): KerasModel;
export function model(
  inputs: Nested<KerasTensor>,
  outputs: Nested<KerasTensor>,
  options?: SequentialOptions,
): KerasModel;
export function model(first: unknown, second?: unknown, rest?: SequentialOptions): KerasModel {
  const options = (
    second === undefined ? first : { ...rest, inputs: first, outputs: second }
  ) as ModelOptions;
  const { inputs, outputs, name } = checkOptions('model()', options, 'inputs', 'outputs');
  return new KerasModel(new Functional(inputs, outputs, { name }));
}
