// What a caller gives a layer, as the layer's `call` needs it.

import { invalidArgument } from '../../base/errors.js';
import { identity } from '../../ops/shape.js';
import { isPlainObject, leavesOf } from '../../trace/nest.js';
import { Convertible } from '../../values/convertible.js';
import { toTensor, type Operand } from '../../values/operand.js';
import { Tensor } from '../../values/tensor.js';
import type { Layer } from './layer.js';
import { maskOf, withMask } from './masks.js';
import { mapInstances } from './nested.js';
import { isFloat } from './policy.js';

const isTensor = (leaf: unknown) => leaf instanceof Tensor || leaf instanceof Convertible;

/** An array of plain values makes one tensor. Whole numbers are floats to a layer of floats. */
export function asTensors(layer: Layer, inputs: unknown): unknown {
  const convert = (each: unknown) => asTensors(layer, each);
  if (isPlainObject(inputs)) {
    return Object.fromEntries(Object.entries(inputs).map(([key, each]) => [key, convert(each)]));
  }
  const leaves = leavesOf(inputs);
  if (Array.isArray(inputs) && leaves.some(isTensor)) return inputs.map(convert);
  const { castsInputs, computeDType } = layer;
  const areFloats = castsInputs && isFloat(computeDType) && typeof leaves[0] === 'number';
  return toTensor(inputs as Operand, areFloats ? computeDType : undefined, 'An input');
}

/** As one tensor or as a list, whichever the layer takes. */
export function arrangeFor({ takes, name, parameters }: Layer, inputs: unknown): unknown {
  if (takes === 'any' || Array.isArray(inputs) === (takes === 'list')) return inputs;
  if (!Array.isArray(inputs)) return [inputs];
  if (inputs.length === 1) return inputs[0];
  const advice = parameters.length > 1 ? `. Use apply(${parameters.slice(0, 2).join(', ')})` : '';
  throw invalidArgument(
    `The layer '${name}' takes one input, but is given ${inputs.length}${advice}`,
  );
}

/** A layer may return its input, and the caller must be free to dispose of either. */
export function apartFrom(inputs: unknown, outputs: unknown): unknown {
  const given = leavesOf(inputs);
  const apart = (x: Tensor) => (given.includes(x) ? withMask(identity(x), maskOf(x)) : x);
  return mapInstances(Tensor, outputs, apart);
}
