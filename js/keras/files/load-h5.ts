// Loads a whole model from an `.h5` file, of any version of Keras.

import { invalidArgument, OpError } from '../../base/errors.js';
import type { LoadContext } from '../../model/load/loader.js';
import type { MainFile } from '../../model/load/main-file.js';
import { parseKeepingFloats } from '../layers/operations/whole-floats.js';
import type { KerasModel } from '../model/keras-model.js';
import { restoreTraining } from '../training/stored-state.js';
import { assemble, assignStored, reading, refuseLeftovers, type Assembly } from './assemble.js';
import { Catalog } from './catalog.js';
import { takeExtras } from './h5-extras.js';
import { Hdf5Group } from './hdf5.js';
import { flipTheanoKernel, joinKeras1Gates, narrowKeras1Kernel, upgradeKeras1 } from './keras1.js';
import { dialectOf, parseJson, requireModel } from './stored-json.js';
import {
  firstThose,
  hasRole,
  isTrained,
  roleIn,
  weightsIn,
  type HeldWeight,
  type NamedArray,
} from './weight-order.js';

// The state of a random generator, which some versions keep among the weights.
const RANDOM_STATE = /(^|\/)(StateVar|seed_generator_state)(_\d+)?(:0)?$/;

function arraysIn(group: Hdf5Group | undefined): NamedArray[] {
  const names = group?.texts('weight_names').filter((name) => !RANDOM_STATE.test(name)) ?? [];
  return names.map((name) => {
    const array = group!.array(name);
    if (array) return [name, array];
    throw new OpError('DATA_LOSS', `The file lists the weight '${name}', but does not have it`);
  });
}

/** Those that have weights, by name. */
function storedLayers(root: Hdf5Group): Map<string, NamedArray[]> {
  const weights = root.group('model_weights');
  if (!weights) {
    throw new OpError('NOT_FOUND', 'It has the configuration of a model, but no model_weights');
  }
  const names = [...weights.texts('layer_names'), 'top_level_model_weights'];
  const all = names.map((name) => [name, arraysIn(weights.group(name))] as const);
  return new Map(all.filter(([, arrays]) => arrays.length > 0));
}

/**
 * A file has a layer's trainable weights first. But some versions went layer by layer in a nested
 * model, and some did not record what was frozen, so the shapes and the names decide.
 */
function inStoredOrder(weights: readonly HeldWeight[], stored: readonly NamedArray[]) {
  const agreement = (weight: HeldWeight, index: number) => {
    const [name, { shape }] = stored[index];
    if (String(shape) !== String(weight.variable.shape)) return -Infinity;
    const namesLayer = `/${name}`.includes(`/${weight.holders.at(-1)!.name}/`);
    return Number(hasRole(weight, roleIn(name))) + Number(namesLayer);
  };
  const orders = [
    firstThose(weights, isTrained),
    weights,
    firstThose(weights, ({ isLearned }) => isLearned),
  ];
  const scores = orders.map((order) => order.map(agreement).reduce((a, b) => a + b, 0));
  return orders[scores.indexOf(Math.max(...scores))];
}

function fill(assembly: Assembly, stored: Map<string, NamedArray[]>, root: Hdf5Group): void {
  const { network } = assembly.model;
  takeExtras(network.children, stored);
  const layers = assembly
    .orderOf(network, network.children)
    .map((layer) => ({ layer, weights: weightsIn(layer, assembly) }))
    .filter(({ weights }) => weights.length > 0);
  // Keras goes by the order alone, so a configuration may have been edited to rename layers.
  const isRenamed =
    layers.length === stored.size && layers.some(({ layer }) => !stored.has(layer.name));
  const names = isRenamed ? [...stored.keys()] : layers.map(({ layer }) => layer.name);
  for (const [index, { layer, weights }] of layers.entries()) {
    let arrays = stored.get(names[index]) ?? [];
    if (isKeras1(root)) arrays = joinKeras1Gates(arrays);
    if (arrays.length !== weights.length) {
      throw invalidArgument(
        `The layer '${layer.name}' (${layer.className}) has ${weights.length} weights, but the ` +
          `file has ${arrays.length}. If its class is your own, supply that in customObjects`,
      );
    }
    for (const [i, weight] of inStoredOrder(weights, arrays).entries()) {
      let [, array] = arrays[i];
      if (isKeras1(root)) array = narrowKeras1Kernel(weight, array);
      if (root.text('backend') === 'theano') array = flipTheanoKernel(weight, array);
      assignStored(weight.variable, array);
    }
  }
  const left = [...stored].filter(([name]) => !names.includes(name));
  refuseLeftovers(left.flatMap(([, arrays]) => arrays.map(([name]) => name)));
}

const isKeras1 = (root: Hdf5Group) => /^[01]\./.test(root.text('keras_version') ?? '');

function configTextOf(root: Hdf5Group): string {
  const text = root.text('model_config');
  if (text !== undefined) return text;
  const isKeras =
    root.texts('layer_names').length > 0 ||
    root.names.some((name) => /^(vars|layers|model_weights)$/.test(name));
  throw invalidArgument(
    isKeras
      ? 'It has only weights, and not the model that they belong to. In Python, build the model, ' +
          "call load_weights(), and save it whole with model.save('name.keras')"
      : 'This HDF5 file is not a Keras model: it has no model_config',
  );
}

/** Nothing is read until they are needed. */
function* arraysLater(group: Hdf5Group) {
  for (const [, array] of arraysIn(group)) yield array;
}

export async function load(file: MainFile, context: LoadContext): Promise<KerasModel> {
  const catalog = new Catalog(context.customObjects);
  const root = reading(file, () => Hdf5Group.open(file.bytes));
  const { config, dialect, layers } = reading(file, () => {
    const text = configTextOf(root);
    const given = requireModel(parseKeepingFloats(text, parseJson));
    const config = isKeras1(root) ? upgradeKeras1(given) : given;
    catalog.requireAll(config);
    const dialect = dialectOf(root.text('keras_version'), text);
    return { config, dialect, layers: storedLayers(root) };
  });
  const arrays = [...layers.values()].flat().map(([, array]) => array);
  return assemble(file, { config, dialect, catalog, arrays }, context, (assembly) =>
    reading(file, () => {
      fill(assembly, layers, root);
      const settings = root.text('training_config');
      if (!settings) return;
      const state = root.group('optimizer_weights');
      restoreTraining(assembly.model, {
        config: settings,
        optimizerArrays: state ? arraysLater(state) : [],
        dialect,
        customObjects: context.customObjects,
      });
    }),
  );
}
