// Makes sequential and functional models from their stored settings.

import { isDType } from '../../base/dtype.js';
import { invalidArgument } from '../../base/errors.js';
import { isPlainObject } from '../../trace/nest.js';
import { camelCase, mapKeys, type Dialect, type StoredConfig } from '../engine/config.js';
import { input, InputLayer } from '../engine/input.js';
import { KerasTensor } from '../engine/keras-tensor.js';
import type { Layer } from '../engine/layer.js';
import { instancesIn, mapInstances, type Dims, type Nested } from '../engine/nested.js';
import { Functional, Network, Sequential } from '../engine/network.js';
import { AddLoss, AddMetric } from '../layers/side-outputs.js';
import { layersOf } from './catalog.js';
import type { Reviver } from './revive-layer.js';
import { readCall, readReferences, Reference } from './stored-calls.js';
import { withPlainTuples, type StoredLayer } from './stored-json.js';

const optionsOf = ({ name, trainable }: StoredConfig) => ({
  name: (name ?? undefined) as string | undefined,
  trainable: trainable !== false,
});

const isShape = (value: unknown): value is Dims =>
  Array.isArray(value) && value.every((size) => size === null || typeof size === 'number');

/** For a sequential model that has no input layer, if its first layer says what it takes. */
function declaredInput({ config }: StoredLayer, reviver: Reviver): KerasTensor | undefined {
  const { batchInputShape, dtype, name } = mapKeys(config, camelCase);
  const batchShape = reviver.batchShape(withPlainTuples(batchInputShape));
  if (!isShape(batchShape)) return undefined;
  return input({ batchShape, dtype: isDType(dtype) ? dtype : 'float32', name: `${name}_input` });
}

/** Starts one that has no input with the shape that it was first called on, if the file has that. */
export function startAsBuilt(network: Sequential, stored: StoredLayer): void {
  const shapes = [
    stored.config.build_input_shape,
    stored.build_config?.input_shape,
    layersOf(stored)[0]?.build_config?.input_shape,
  ];
  const shape = shapes.map(withPlainTuples).find(isShape);
  const [first] = network.children;
  if (!shape || !first) return;
  const dtype = first.inputDType ?? first.policy.variableDType;
  network.startAt(input({ shape: shape.slice(1), dtype }));
}

export function reviveSequential(stored: StoredLayer, reviver: Reviver): Network {
  const entries = layersOf(stored);
  const network = new Sequential(optionsOf(stored.config));
  reviver.hold(stored, network);
  const layers = entries.map((entry) => reviver.layer(entry));
  const start =
    layers[0] && !(layers[0] instanceof InputLayer) && declaredInput(entries[0], reviver);
  if (start) network.startAt(start);
  for (const layer of layers) network.add(layer);
  reviver.storedOrder.set(network, layers);
  return network;
}

export function reviveFunctional(stored: StoredLayer, reviver: Reviver): Network {
  const { config } = stored;
  const entries = layersOf(stored);
  const made = new Map(
    entries.map((entry) => {
      const layer = reviver.layer(entry);
      // An input makes its own call.
      const nodes = layer instanceof InputLayer ? [] : (entry.inbound_nodes ?? []);
      const calls = nodes.map((node) => readCall(node, layer, layer.isOperation, reviver.dialect));
      // By call, once it has been made.
      const outputs: KerasTensor[][] = [];
      return [entry.name ?? layer.name, { layer, calls, outputs }];
    }),
  );
  const find = (reference: Reference, isOutput = false): KerasTensor | undefined => {
    const { layer, outputs } = made.get(reference.layer) ?? {};
    if (!layer) throw invalidArgument(`The model uses a layer '${reference.layer}' that it lacks`);
    if (layer instanceof InputLayer) return layer.output;
    return outputs![reference.call - firstCallOf(layer, isOutput)]?.[reference.output];
  };
  const firstCallOf = numberingOf(config, made, reviver.dialect);
  const resolve = (nest: unknown, isOutput = false) =>
    mapInstances(Reference, nest, (each) => find(each, isOutput)!);
  const isReady = (nest: unknown) => instancesIn(Reference, nest).every((each) => find(each));

  // A shared layer's later call may need layers that come after it in the file.
  for (let hasAdvanced = true; hasAdvanced;) {
    hasAdvanced = false;
    for (const { layer, calls, outputs } of made.values()) {
      while (outputs.length < calls.length && isReady(calls[outputs.length])) {
        const [inputs, options] = resolve(calls[outputs.length]) as unknown as [
          unknown,
          StoredConfig,
        ];
        outputs.push(instancesIn(KerasTensor, layer.invoke(inputs, options)));
        hasAdvanced = true;
      }
    }
  }
  const ends = [config.input_layers, config.output_layers].map(readReferences);
  const missing = instancesIn(Reference, ends).find((each) => !find(each, true));
  if (missing) throw invalidArgument(`The calls that lead to '${missing.layer}' are incomplete`);
  const [inputs, outputs] = ends.map((nest) => {
    const tensors = resolve(nest, true);
    const isSingle = Array.isArray(tensors) && tensors.length === 1 && !isPlainObject(tensors[0]);
    return (isSingle ? tensors[0] : tensors) as Nested<KerasTensor>;
  });
  const sideOutputs = [...made.values()]
    .filter(({ layer }) => layer instanceof AddLoss || layer instanceof AddMetric)
    .flatMap((each) => each.outputs.flat());
  const network = new Functional(inputs, outputs, optionsOf(config), sideOutputs);
  reviver.storedOrder.set(
    network,
    [...made.values()].map(({ layer }) => layer),
  );
  return network;
}

/**
 * The number of a layer's first call, among other calls' inputs and among the model's outputs. A
 * nested model's own wiring may count as a call. Keras 3 counts a functional one's, and only among
 * the outputs. Older writers differ, and the numbers in use show which.
 */
function numberingOf(
  config: StoredConfig,
  made: Map<string, { layer: Layer; calls: unknown[] }>,
  dialect: Dialect,
): (layer: Layer, isOutput: boolean) => number {
  const all = [[...made.values()].map(({ calls }) => calls), readReferences(config.output_layers)];
  if (dialect === 'keras3') {
    const own = (layer: Layer, isOutput: boolean) =>
      Number(isOutput && layer instanceof Functional);
    // For Keras to load it, a file must also count the calls that other models make of a shared layer.
    const shared = (config.layers as StoredLayer[]).filter((each) => each.shared_object_id);
    const firsts = new Map(shared.map(({ name }) => [made.get(name!)?.layer, Infinity]));
    all.forEach((nest, index) => {
      for (const { layer: name, call } of instancesIn(Reference, nest)) {
        const layer = made.get(name)?.layer;
        if (!layer || !firsts.has(layer)) continue;
        firsts.set(layer, Math.min(firsts.get(layer)!, call - own(layer, index === 1)));
      }
    });
    return (layer, isOutput) => own(layer, isOutput) + (firsts.get(layer) ?? 0);
  }
  const fromZero = new Set<Layer | undefined>();
  for (const { layer, call } of instancesIn(Reference, all)) {
    if (call === 0) fromZero.add(made.get(layer)?.layer);
  }
  return (layer) => Number(layer instanceof Network && !fromZero.has(layer));
}
