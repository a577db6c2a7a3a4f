// KerasModel: a model made of layers, with Keras's methods for training and saving.

import { checkOptions } from '../../base/options.js';
import { describeValue, invalidArgument } from '../../base/errors.js';
import type { Files } from '../../files/write.js';
import type { KerasTensor } from '../engine/keras-tensor.js';
import type { Nested } from '../engine/nested.js';
import { Functional, Sequential } from '../engine/network.js';
import { save, type KerasDestination, type SaveOptions } from '../saving/save.js';
import { snapshotOf } from '../saving/snapshot.js';
import { asLayer, LayeredModel, type LayerLike } from './layered-model.js';

/** What `sequential` and `model` make, and what `loadModel` gives for a Keras file. */
export class KerasModel extends LayeredModel {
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
      snapshot: () => snapshotOf(this, () => undefined),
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
export function model(options: ModelOptions): KerasModel {
  const { inputs, outputs, name } = checkOptions('model()', options, 'inputs', 'outputs');
  return new KerasModel(new Functional(inputs, outputs, { name }));
}
