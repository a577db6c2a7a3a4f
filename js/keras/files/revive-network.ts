// Makes sequential and functional models from their stored settings.

import type { DType } from '../../base/dtype.js';
import { invalidArgument } from '../../base/errors.js';
import { isPlainObject } from '../../trace/nest.js';
import type { Dialect, Serialized, StoredConfig } from '../engine/config.js';
import { input, InputLayer } from '../engine/input.js';
import { KerasTensor } from '../engine/keras-tensor.js';
import type { Layer } from '../engine/layer.js';
import { instancesIn, mapInstances, type Dims, type Nested } from '../engine/nested.js';
import { Functional, Network, Sequential } from '../engine/network.js';
import { isOperation } from '../layers/operations/index.js';
import type { Reviver } from './revive-layer.js';
import { readCall, readReferences, Reference } from './stored-calls.js';

interface StoredLayer extends Serialized {
  name?: string;
  inbound_nodes?: unknown[];
  build_config?: { input_shape?: Dims };
}

const optionsOf = ({ name, trainable }: StoredConfig) => ({
  name: (name ?? undefined) as string | undefined,
  trainable: trainable !== false,
});

export function reviveSequential(stored: StoredLayer, reviver: Reviver): Network {
  // Before Keras 2.2.3, the settings were only the list.
  const config = Array.isArray(stored.config) ? { layers: stored.config } : stored.config;
  const entries = config.layers as StoredLayer[];
  const network = new Sequential(optionsOf(config));
  const layers = entries.map((entry) => reviver.layer(entry));
  const first = entries[0]?.config ?? {};
  const batchShape = (first.batch_input_shape ??
    config.build_input_shape ??
    stored.build_config?.input_shape) as Dims | undefined;
  if (Array.isArray(batchShape) && !(layers[0] instanceof InputLayer)) {
    const dtype = first.batch_input_shape && typeof first.dtype === 'string' && first.dtype;
    network.startAt(input({ batchShape, dtype: (dtype || 'float32') as DType }));
  }
  for (const layer of layers) network.add(layer);
  reviver.storedOrder.set(network, layers);
  return network;
}

export function reviveFunctional({ config }: Serialized, reviver: Reviver): Network {
  const entries = config.layers as StoredLayer[];
  const made = new Map(
    entries.map((entry) => {
      const layer = reviver.layer(entry);
      const calls = (entry.inbound_nodes ?? []).map((node) =>
        readCall(node, layer, isOperation(entry), reviver.dialect),
      );
      // By call, once it has been made.
      const outputs = layer instanceof InputLayer ? [[layer.output]] : [];
      return [entry.name ?? layer.name, { layer, calls, outputs }];
    }),
  );
  const find = (reference: Reference, isOutput = false): KerasTensor | undefined => {
    const { layer, outputs } = made.get(reference.layer) ?? {};
    if (!layer) throw invalidArgument(`The model uses a layer '${reference.layer}' that it lacks`);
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
  const network = new Functional(inputs, outputs, optionsOf(config));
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
  if (dialect === 'keras3') {
    return (layer, isOutput) => Number(isOutput && layer instanceof Functional);
  }
  const all = [[...made.values()].map(({ calls }) => calls), readReferences(config.output_layers)];
  const fromZero = new Set<Layer | undefined>();
  for (const { layer, call } of instancesIn(Reference, all)) {
    if (call === 0) fromZero.add(made.get(layer)?.layer);
  }
  return (layer) => Number(layer instanceof Network && !fromZero.has(layer));
}
