// The settings of sequential and functional models, as Keras 3 loads them.

import { OpError } from '../../base/errors.js';
import { areSameItems, mapLeaves } from '../../trace/nest.js';
import { Tensor } from '../../values/tensor.js';
import type { Variable } from '../../variables/variable.js';
import { mapKeys, serializeValue, snakeCase, type StoredConfig } from '../engine/config.js';
import { KerasTensor, type LayerCall } from '../engine/keras-tensor.js';
import type { Layer } from '../engine/layer.js';
import { instancesIn, mapInstances } from '../engine/nested.js';
import type { Network } from '../engine/network.js';
import { pathsOf } from '../files/weight-paths.js';
import { withKerasOps } from '../layers/operations/translation.js';
import { numberCalls, savedName, withSharing } from './sharing.js';

type StoredCall = [args: unknown[], kwargs: StoredConfig];

const isFunctional = (layer: Layer): layer is Network => layer.className === 'Functional';

/** By position, as Keras records them, unless that would change the order of the model's layers. */
function argumentsOfOperation({ layer, inputs, options, sources }: LayerCall): StoredCall {
  const [args, kwargs] = layer.storedCall(inputs, options);
  const positional = [...args];
  const rest = { ...kwargs };
  for (const name of layer.parameters.slice(args.length)) {
    if (instancesIn(KerasTensor, Object.values(rest)).length === 0 || !(name in rest)) break;
    positional.push(rest[name]);
    delete rest[name];
  }
  const keepsOrder = areSameItems(instancesIn(KerasTensor, [positional, rest]), sources);
  return keepsOrder ? [positional, rest] : [args, kwargs];
}

/**
 * Keras finds weights by the order of a model's layers, and that would change if, on loading, it
 * added the ops that compute masks. It adds none for a layer's call that has any option, or for a
 * functional model's that has a mask. The masks then go with the tensors, as they do here.
 */
function argumentsOfLayer({ layer, inputs, options }: LayerCall): StoredCall {
  if (options.training === true) {
    throw new OpError(
      'UNIMPLEMENTED',
      `The layer '${layer.name}' is applied with training: true, which Keras 3 overrides when it ` +
        'predicts. Save the model as a SavedModel',
    );
  }
  const [args, kwargs] = layer.storedCall(inputs, options);
  if (!isFunctional(layer)) return [args, { ...kwargs, training: false }];
  const { inputs: declared, flatInputs } = layer.wiring;
  const given = layer.orderInputs(inputs as KerasTensor);
  // A cast would drop the mask that a tensor has.
  if (given.every(({ dtype }, i) => dtype === flatInputs[i].dtype)) kwargs.mask ??= [null];
  return [
    [mapInstances(KerasTensor, declared, (_, i) => given[i])],
    { ...kwargs, training: false },
  ];
}

function functionalConfig(network: Network): StoredConfig {
  const { name, trainable } = network;
  const wiring = withKerasOps(network.wiring);
  const children = wiring.layers;
  // Keras makes all the layers, with the models among them, before it makes this model's calls.
  const entries = children.map((layer) => layer.serialize());
  const callsOf = new Map(children.map((layer) => [layer, [] as LayerCall[]]));
  for (const call of wiring.calls) callsOf.get(call.layer)!.push(call);
  const numbers = new Map<LayerCall, number>();
  for (const [layer, calls] of callsOf) {
    const first = numberCalls(layer, calls.length);
    calls.forEach((call, index) => numbers.set(call, first + index));
  }
  const referTo = ({ source, index }: KerasTensor, skipped = 0) => [
    savedName(source.layer),
    (numbers.get(source) ?? 0) + skipped,
    index,
  ];
  const storeTensor = (leaf: unknown) => {
    if (leaf instanceof Tensor) {
      return { class_name: '__tensor__', config: { value: leaf.array(), dtype: leaf.dtype } };
    }
    if (!(leaf instanceof KerasTensor)) return leaf;
    const config = { shape: leaf.shape ?? [], dtype: leaf.dtype, keras_history: referTo(leaf) };
    return { class_name: '__keras_tensor__', config };
  };
  const storeCall = (call: LayerCall) => {
    const [args, named] = (call.layer.isOperation ? argumentsOfOperation : argumentsOfLayer)(call);
    const stored = mapLeaves({ args, kwargs: mapKeys(named, snakeCase) }, storeTensor);
    return serializeValue(stored, `An argument of the layer '${call.layer.name}'`);
  };
  return {
    name,
    trainable,
    layers: children.map((layer, index) => ({
      ...entries[index],
      name: savedName(layer),
      inbound_nodes: callsOf.get(layer)!.map(storeCall),
    })),
    input_layers: mapInstances(KerasTensor, wiring.inputs, (each) => referTo(each)),
    // Here alone, a functional model's own wiring counts as its first call.
    output_layers: mapInstances(KerasTensor, wiring.outputs, (each) =>
      referTo(each, Number(isFunctional(each.source.layer))),
    ),
  };
}

function sequentialConfig(network: Network): StoredConfig {
  const { name, trainable, children, knownWiring: wiring } = network;
  const input = wiring?.flatInputs.length === 1 ? wiring.flatInputs[0] : undefined;
  const layers = children.map((layer, index) => {
    const entry = layer.serialize();
    if (!wiring) return entry;
    if (input) {
      // Keras applies all the layers so far each time that it adds one.
      for (const earlier of children.slice(0, index + 1)) numberCalls(earlier, 1);
      return entry;
    }
    // With several inputs, Keras applies none of them until it has data.
    const shapes = mapInstances(KerasTensor, wiring.calls[index].inputs, ({ shape }) => shape);
    return { ...entry, build_config: { input_shape: shapes } };
  });
  return { name, trainable, layers: input ? [input.source.layer.serialize(), ...layers] : layers };
}

export const networkConfig = (network: Network): StoredConfig =>
  withSharing(network, () =>
    (isFunctional(network) ? functionalConfig : sequentialConfig)(network),
  );

/** The layers of each functional model in Keras 3's order, which translating ops may change. */
export const savedOrder = ({ family }: Network): Map<Layer, Layer[]> =>
  new Map(family.filter(isFunctional).map((each) => [each, withKerasOps(each.wiring).layers]));

/** In the order in which Keras 3 will give them to an optimizer. */
export function savedTrainableWeights(network: Network): Variable[] {
  const trainable = new Set(network.trainableWeights);
  return [...pathsOf(network, savedOrder(network)).keys()]
    .flatMap(({ ownWeights }) => ownWeights.map(({ variable }) => variable))
    .filter((variable) => trainable.has(variable));
}
