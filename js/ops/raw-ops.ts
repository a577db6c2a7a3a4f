// rawOps: a function for every op in the registry, with TensorFlow's own argument names.

import { dispatch, type OpAttrs, type OpInput } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import type { BuiltInRawOps } from '../generated/raw-ops.js';
import {
  findSignature,
  lengthAttrOf,
  listOps,
  signatureOf,
  type Signature,
} from '../registry/op-signature.js';
import { isTensorLike } from '../values/operand.js';
import type { Operation } from '../values/operation.js';
import type { Tensor } from '../values/tensor.js';
import { core } from '../wasm/module.js';

/** Several outputs, by name. Iterating gives them in order. */
export type NamedOutputs = Record<string, Tensor | Tensor[]> & Iterable<Tensor | Tensor[]>;

/**
 * An op as a function of its inputs, its attributes and `name`. It returns its one output, which
 * may be a list, or `NamedOutputs`; with no outputs, the node in a graph and `null` in eager mode.
 */
export type RawOp = (args?: OpAttrs) => Tensor | Tensor[] | NamedOutputs | Operation | null;

const OP_NAME = /^_?[A-Z]/;

function arrangeOutputs(
  signature: Signature,
  outputs: Tensor[],
  inputs: OpInput[],
  attrs: OpAttrs,
): Tensor | Tensor[] | NamedOutputs {
  const args = signature.def.outputArg;
  if (args.length === 1) return lengthAttrOf(args[0]) ? outputs : outputs[0];
  const values = args.map((arg) => {
    const taken = outputs.splice(0, signature.outputLength(arg, inputs, attrs));
    return lengthAttrOf(arg) ? taken : taken[0];
  });
  const named = Object.fromEntries(args.map((arg, index) => [arg.name, values[index]]));
  const iterate = { value: () => values.values() };
  return Object.defineProperty(named, Symbol.iterator, iterate) as NamedOutputs;
}

function createRawOp(signature: Signature): RawOp {
  const inputNames = signature.def.inputArg.map((arg) => arg.name);
  const rawOp: RawOp = (args = {}) => {
    if (Object.prototype.toString.call(args) !== '[object Object]' || isTensorLike(args)) {
      throw invalidArgument(
        `rawOps.${signature.name} takes one object, { ${inputNames.join(', ')} }, ` +
          `but was given ${describeValue(args)}`,
      );
    }
    const inputs = inputNames.map((name) => args[name] as OpInput);
    const attrs: Record<string, OpAttrs[string]> = {};
    for (const [name, value] of Object.entries(args)) {
      if (name === 'name' || inputNames.includes(name)) continue;
      // As in Python, null asks for the default; for a shape it is the unknown rank.
      const { type } = signature.attr(name);
      if (value !== null || type === 'shape') attrs[name] = value;
    }
    const result = dispatch(signature, inputs, attrs, args.name as string | undefined);
    const isEager = Array.isArray(result);
    if (signature.def.outputArg.length === 0) return isEager ? null : result;
    return arrangeOutputs(signature, isEager ? result : result.outputs, inputs, attrs);
  };
  return Object.defineProperty(rawOp, 'name', { value: signature.name });
}

const functions = new WeakMap<Signature, RawOp>();

function findRawOp(name: string | symbol): RawOp | undefined {
  const signature = typeof name === 'string' && OP_NAME.test(name) && findSignature(name);
  if (!signature) return undefined;
  if (!functions.has(signature)) functions.set(signature, createRawOp(signature));
  return functions.get(signature);
}

/** Lite has the signatures of its own ops only. Calling this says so. */
function standIn(name: string | symbol): RawOp | undefined {
  if (typeof name !== 'string' || !OP_NAME.test(name) || !core().isLite) return undefined;
  return (args) => createRawOp(signatureOf(name))(args);
}

/**
 * Every op, with TensorFlow's own argument names. Plain values take the dtype that the op needs.
 *
 * @example
 * tl.rawOps.Gather({ params: [10, 20, 30], indices: [2, 0] }).array(); // [30, 10]
 */
export const rawOps = new Proxy(
  {},
  {
    get: (target, name) => findRawOp(name) ?? standIn(name) ?? Reflect.get(target, name),
    has: (_, name) => findRawOp(name) !== undefined,
    ownKeys: () => listOps(),
    getOwnPropertyDescriptor(_, name) {
      const value = findRawOp(name);
      return value && { value, enumerable: true, configurable: true };
    },
    set: () => false,
  },
) as BuiltInRawOps & { readonly [op: string]: RawOp };
