// What the loaders of Keras's formats share: from stored settings to a model with its weights.

import { invalidArgument, OpError } from '../../base/errors.js';
import { countElements } from '../../base/shape.js';
import type { LoadContext } from '../../model/load/loader.js';
import type { MainFile } from '../../model/load/main-file.js';
import type { SessionOptions } from '../../run/session.js';
import { withDefaultGraph } from '../../values/mode.js';
import { formatShape } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import type { Dialect, StoredArray } from '../engine/config.js';
import type { Layer } from '../engine/layer.js';
import { Sequential, type Network } from '../engine/network.js';
import { withScope } from '../engine/scopes.js';
import { KerasModel } from '../model/keras-model.js';
import type { Catalog } from './catalog.js';
import { Reviver } from './revive-layer.js';
import { startAsBuilt } from './revive-network.js';
import type { StoredLayer } from './stored-json.js';

// So that settings that are only a little off get an error that names the weight.
const SPARE_ELEMENTS = 2 ** 22;
const MAX_LISTED = 8;

/** Calls `read` eagerly. Settings can be wrong in any way, so whatever it throws is an `OpError`. */
export function reading<T>(file: MainFile, read: () => T): T {
  return file.within(() => {
    try {
      return withDefaultGraph(null, read);
    } catch (cause) {
      if (cause instanceof OpError) throw cause;
      throw invalidArgument(`Cannot make a model of its settings: ${cause}`, { cause });
    }
  });
}

export function assignStored(variable: Variable, stored: StoredArray | undefined): void {
  const { name, shape, dtype } = variable;
  if (!stored) throw invalidArgument(`The file has no value for the weight '${name}'`);
  if (String(stored.shape) !== String(shape)) {
    const shapes = `${formatShape(shape)}, but the file has ${formatShape([...stored.shape])}`;
    throw invalidArgument(`The weight '${name}' has the shape ${shapes}`);
  }
  using value = stored.read(dtype);
  variable.assign(value);
}

export function listed(names: readonly string[]): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : '';
  return `'${names.slice(0, MAX_LISTED).join("', '")}'${more}`;
}

/** Throws if there are any: the model would not be the one that was saved. */
export function refuseLeftovers(names: readonly string[]): void {
  if (names.length === 0) return;
  throw invalidArgument(
    `The file has weights that no layer takes: ${listed(names)}. If they are those of a layer ` +
      'of your own, supply its class in customObjects, with the same weights and inner layers',
  );
}

export interface StoredModel {
  readonly config: StoredLayer;
  readonly dialect: Dialect;
  /** It has all that `config` names. */
  readonly catalog: Catalog;
  /** The weights, of which only the shapes are read here. */
  readonly arrays: readonly Pick<StoredArray, 'shape'>[];
}

export interface Assembly {
  readonly model: KerasModel;
  /** The layers of a network, or the like, in the file's order. */
  orderOf(holder: Layer, layers: readonly Layer[]): readonly Layer[];
}

function revive({ config, arrays }: StoredModel, reviver: Reviver): Network {
  // A shared weight may be stored once and made twice.
  let numLeft = arrays.reduce((sum, { shape }) => sum + 2 * countElements(shape), SPARE_ELEMENTS);
  const beforeLoading = (shape: readonly number[]) => {
    if ((numLeft -= countElements(shape)) >= 0) return;
    throw invalidArgument(
      `A weight of shape ${formatShape([...shape])} is more than the file has values for`,
    );
  };
  return withScope({ isLoading: true, beforeLoading }, () => {
    const network = reviver.layer(config) as Network;
    if (network instanceof Sequential && !network.knownWiring) startAsBuilt(network, config);
    if (network.knownWiring || arrays.length === 0) return network;
    throw invalidArgument(
      'The file has weights, but not the shape of the input. In Python, start the model with ' +
        'keras.Input, and save it again',
    );
  });
}

/**
 * Keras takes a batch of any size, whatever the input declares, and a model that was built by its
 * first batch declares that one's. So the size is kept only if a layer needs it, as a stateful one does.
 */
function assemblyOf(stored: StoredModel, options: SessionOptions, opensBatch = true): Assembly {
  using reviver = new Reviver(stored.dialect, stored.catalog, opensBatch);
  try {
    const model = new KerasModel(revive(stored, reviver), options);
    return { model, orderOf: (holder, layers) => reviver.storedOrder.get(holder) ?? layers };
  } catch (error) {
    if (!reviver.hasOpenedBatch) throw error;
    return assemblyOf(stored, options, false);
  }
}

/** `fill` gives every weight its value. If anything fails, nothing stays allocated. */
export async function assemble(
  file: MainFile,
  stored: StoredModel,
  { options: { device, optimize }, transfer }: LoadContext,
  fill: (assembly: Assembly) => void | Promise<void>,
): Promise<KerasModel> {
  transfer.throwIfCancelled();
  const assembly = reading(file, () => assemblyOf(stored, { device, optimize }));
  try {
    await fill(assembly);
    return assembly.model;
  } catch (error) {
    assembly.model.dispose();
    throw error;
  }
}
