// Keras 3 cannot load the layers in which Keras 2 records ops, so a saved model has its own ops instead.

import { OpError } from '../../../base/errors.js';
import { countElements } from '../../../base/shape.js';
import { tidy } from '../../../values/lifetime.js';
import { withDefaultGraph } from '../../../values/mode.js';
import { KerasTensor, LayerCall } from '../../engine/keras-tensor.js';
import type { CallOptions, Layer } from '../../engine/layer.js';
import { instancesIn, mapInstances, type Dims } from '../../engine/nested.js';
import { Wiring } from '../../engine/wiring.js';
import { evaluate, type Arguments } from './definition.js';
import { KerasOperation } from './keras-operation.js';
import { TensorFlowFunctionLayer } from './tensorflow/layers.js';
import { decode } from './values.js';

/** A call with the same outputs as `original`, which needs no tracing. */
function copyCall(original: LayerCall, layer: Layer, inputs: unknown, options: CallOptions) {
  const call = new LayerCall(layer, inputs, options);
  const copy = ({ dtype, shape, index }: KerasTensor) => new KerasTensor(dtype, shape, call, index);
  call.outputs = mapInstances(KerasTensor, original.outputs, copy);
  return instancesIn(KerasTensor, call.outputs);
}

/** The call that gave `value`, if it applied that function. */
function callOf(value: unknown, symbol: RegExp): LayerCall | undefined {
  const call = value instanceof KerasTensor ? value.source : undefined;
  return call?.layer instanceof TensorFlowFunctionLayer && symbol.test(call.layer.symbol)
    ? call
    : undefined;
}

/** The shape that a reshape gives, if at most one of its sizes varies. */
function settledShape(call: LayerCall): Dims | undefined {
  const [{ shape }] = instancesIn(KerasTensor, call.outputs);
  const numOpen = (dims: Readonly<Dims>) => dims.filter((size) => size === null).length;
  if (!shape || numOpen(shape) <= 1) return shape?.slice();
  // With `[tf.shape(x)[0], -1]`, the rest of the input's shape settles the other size.
  const { inputs, options } = call as LayerCall & { inputs: KerasTensor };
  const index = callOf(Object(options.shape)[0], /getitem$/);
  const keepsBatch =
    index?.options.sliceSpec === 0 && callOf(index.inputs, /\.shape$/)?.inputs === inputs;
  const [own, rest] = [inputs.shape?.slice(1), shape.slice(1)];
  if (!keepsBatch || !own || numOpen(own) > 0 || numOpen(rest) > 1) return undefined;
  const count = (dims: Dims) => countElements(dims.map((size) => size ?? 1));
  return [null, ...rest.map((size) => size ?? count(own) / count(rest))];
}

/** Keras 3 cannot compute a size while it wires a model, but a reshape may leave one open. */
function withConstantSizes(call: LayerCall, symbol: string, given: Arguments): Arguments {
  const isComputed = /reshape$/i.test(symbol) && instancesIn(KerasTensor, given.shape).length > 0;
  const shape = isComputed && settledShape(call);
  return shape ? { ...given, shape: shape.map((size) => size ?? -1) } : given;
}

function translate(
  call: LayerCall,
  inputs: unknown,
  options: CallOptions,
): KerasTensor[] | undefined {
  const { layer } = call;
  const portable = layer instanceof TensorFlowFunctionLayer && layer.portableCall(inputs, options);
  if (!portable) return undefined;
  let outputs: KerasTensor[] = [];
  const record = () => {
    const given = withConstantSizes(call, layer.symbol, decode(portable[1]) as Arguments);
    outputs = instancesIn(KerasTensor, evaluate(portable[0], given));
  };
  try {
    withDefaultGraph(null, () => tidy(record));
  } catch (error) {
    // The layer is refused only if the outputs still need it.
    if (error instanceof OpError) return undefined;
    throw error;
  }
  return outputs;
}

/** A model's outputs go by the names of their layers, so the last op takes the translated layer's. */
function renamed(outputs: KerasTensor[], name: string): KerasTensor[] {
  const [{ source }] = outputs;
  if (outputs.some((each) => each.source !== source)) return outputs;
  const { op, settings } = source.layer as KerasOperation;
  const layer = new KerasOperation(op, settings, name.replaceAll('/', '_'));
  const copies = copyCall(source, layer, source.inputs, source.options);
  layer.calls.push(copies[0].source);
  return outputs.map(({ index }) => copies[index]);
}

/** The same function with Keras 3's ops. A layer that has no translation stays, and cannot be stored. */
export function withKerasOps(wiring: Wiring): Wiring {
  if (!wiring.calls.some(({ layer }) => layer instanceof TensorFlowFunctionLayer)) return wiring;
  const replaced = new Map<LayerCall, KerasTensor[]>();
  const named = new Set<Layer>();
  const replace = (nest: unknown) =>
    mapInstances(KerasTensor, nest, (each) => replaced.get(each.source)?.[each.index] ?? each);
  for (const call of wiring.calls) {
    const [inputs, options] = [replace(call.inputs), replace(call.options) as CallOptions];
    const outputs = translate(call, inputs, options);
    const isNew = outputs && !instancesIn(KerasTensor, [inputs, options]).includes(outputs[0]);
    const takesName = isNew && !named.has(call.layer);
    named.add(call.layer);
    replaced.set(
      call,
      takesName
        ? renamed(outputs, call.layer.name)
        : (outputs ?? copyCall(call, call.layer, inputs, options)),
    );
  }
  return new Wiring(wiring.inputs, replace(wiring.outputs));
}
