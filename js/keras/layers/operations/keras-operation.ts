// One of `keras.ops` as a step of a model, and as Keras 3 stores it.

import { describeValue, invalidArgument } from '../../../base/errors.js';
import { isTypedArray } from '../../../base/typed-arrays.js';
import { tensor } from '../../../ops/creation.js';
import { isPlainObject, mapLeaves } from '../../../trace/nest.js';
import { tidy } from '../../../values/lifetime.js';
import { Tensor } from '../../../values/tensor.js';
import {
  instanceName,
  isSerialized,
  mapKeys,
  snakeCase,
  type Serialized,
  type StoredConfig,
} from '../../engine/config.js';
import { KerasTensor } from '../../engine/keras-tensor.js';
import type { CallOptions } from '../../engine/layer.js';
import { newName } from '../../engine/names.js';
import { instancesIn, type Nested } from '../../engine/nested.js';
import { isFloat } from '../../engine/policy.js';
import { evaluate, namesOf, type Arguments } from './definition.js';
import type { KerasOp } from './keras/table.js';
import { OpLayer } from './operation.js';
import { plainNumbers, storedTensor, WholeFloat } from './values.js';

const holdsStandIn = (nest: unknown) => instancesIn(KerasTensor, nest).length > 0;

export class KerasOperation extends OpLayer<KerasOp> {
  constructor(op: KerasOp, settings: Arguments, name = newName(instanceName(op.className))) {
    super(op, settings, { name });
  }

  override get className(): string {
    return this.op.className;
  }

  override getConfig(): StoredConfig {
    const given = this.argumentsOf(undefined, this.calls[0]?.options ?? {});
    const keys = Object.keys(this.op.settings).filter((key) => given[key] !== undefined);
    const settings = Object.fromEntries(keys.map((key) => [key, plainNumbers(given[key])]));
    requireConstants(this.className, settings);
    return mapKeys({ name: this.name, ...settings }, snakeCase);
  }

  override serialize(): Serialized {
    const { module, className } = this.op;
    return { module, class_name: className, config: this.getConfig(), registered_name: className };
  }

  override storedCall(inputs: unknown, options: CallOptions): [unknown[], StoredConfig] {
    const [{ dtype }] = instancesIn(KerasTensor, this.calls[0].outputs);
    // JSON would turn 2.0 into an integer.
    const keepFloats = (value: unknown): unknown => {
      if (instancesIn(WholeFloat, value).length === 0) return value;
      if (holdsStandIn(value)) return Array.isArray(value) ? value.map(keepFloats) : value;
      return storedTensor(plainNumbers(value), isFloat(dtype) ? dtype : 'float32');
    };
    const given = this.argumentsOf(inputs, options);
    const args = this.op.inputs.flatMap(({ name, kind }) =>
      kind === 'keywords' ? [] : kind === 'rest' ? (given[name] as unknown[]) : [given[name]],
    );
    while (args.at(-1) === undefined) args.pop();
    const names = namesOf(this.op);
    const keywords = this.op.inputs.at(-1)!.kind === 'keywords' ? Object.entries(given) : [];
    const kwargs = Object.fromEntries(keywords.filter(([key]) => !names.includes(key)));
    return [args.map((each) => keepFloats(each ?? null)), kwargs];
  }
}

function requireConstants(className: string, settings: Arguments): void {
  const key = Object.keys(settings).find((each) => holdsStandIn(settings[each]));
  if (key)
    throw invalidArgument(
      `The ${key} of ${className} must be a constant, and not a layer's output`,
    );
}

/** A copy of a tensor's elements, which a model can keep. */
function elementsOf(value: unknown): unknown {
  if (value instanceof Tensor) {
    return mapLeaves(value.array(), (item) => (typeof item === 'bigint' ? Number(item) : item));
  }
  if (typeof value !== 'object' || !value || value instanceof WholeFloat) return value;
  throw invalidArgument(
    `An op of a model takes layers' outputs and constants, but is given ${describeValue(value)}. ` +
      'Keep a variable in a layer of your own',
  );
}

/** The inverse of `decode`. */
function encode(value: unknown): unknown {
  if (value instanceof KerasTensor || isSerialized(value)) return value;
  if (Array.isArray(value)) return value.map(encode);
  if (isTypedArray(value)) return tidy(() => encode(tensor(value)));
  if (value instanceof Tensor) return storedTensor(elementsOf(value), value.dtype);
  if (!isPlainObject(value)) return elementsOf(value);
  const [start, stop, step] = [value.start, value.stop, value.step].map((each) => each ?? null);
  return { class_name: '__slice__', config: { start, stop, step } };
}

/** Computes the op on tensors, or makes it a step of a model if there is a stand-in in `given`. */
export function applyKerasOp(
  op: KerasOp,
  given: Arguments,
  name?: string,
): Nested<Tensor | KerasTensor> {
  if (!holdsStandIn(given)) return evaluate(op, given);
  const entries = Object.entries(given);
  const isSetting = ([key]: [string, unknown]) => Object.hasOwn(op.settings, key);
  const settings = Object.fromEntries(entries.filter(isSetting));
  requireConstants(op.className, { ...settings, key: op.className === 'GetItem' && given.key });
  const layer = new KerasOperation(op, mapLeaves(settings, elementsOf) as Arguments, name);
  const encoded = entries
    .filter((entry) => !isSetting(entry))
    .map(([key, each]) => [key, encode(each)]);
  const { [op.inputs[0].name]: first, ...options } = Object.fromEntries(encoded);
  return layer.invoke(first, options) as Nested<KerasTensor>;
}
