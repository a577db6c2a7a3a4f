// One way of calling a model: which tensors its caller's names stand for, and what may be fed.

import { describeValue, hasCode, invalidArgument, OpError } from '../base/errors.js';
import { Graph } from '../values/graph.js';
import { toTensor, type Operand } from '../values/operand.js';
import { createMessage, encodeMessage } from '../proto/codec.js';
import type { TensorProto } from '../generated/messages.js';
import type { RunLimits } from '../run/run-limits.js';
import type { Session } from '../run/session.js';
import { formatShape, type Shape, type Tensor } from '../values/tensor.js';
import type { Variable } from '../variables/variable.js';
import { core } from '../wasm/module.js';
import { neededInputs } from './infer-signature.js';
import type { LoadedModel } from './loaded-model.js';
import { requireOutsideLoops, searchInside } from './name-search.js';
import { findTensor } from './opened-calls.js';
import {
  DEFAULT_SIGNATURE,
  describeTensor,
  inputDefaults,
  type Signature,
  type SignatureTensor,
} from './signature.js';

/** Options for `model.run`. */
export interface RunOptions extends RunLimits {
  /** One of `model.signatures`. By default `'serving_default'`, or the only one. */
  signature?: string;
  /**
   * What to compute instead of all the signature's outputs: their keys, or the names of tensors or
   * variables. A tensor inside a function goes by the name that `profile` shows.
   */
  outputs?: string | readonly string[];
}

const quoteAll = (names: readonly string[]) =>
  names.map((name) => `'${name}'`).join(', ') || 'none';

const describeType = ({ dtype, shape }: { dtype: string; shape: Shape }) =>
  shape === null ? `${dtype} of any shape` : `${dtype} of shape ${formatShape(shape)}`;

function fits(given: Shape, expected: Shape): boolean {
  if (given === null || expected === null) return true;
  const agrees = (size: number | null, axis: number) =>
    size === null || given[axis] === null || size === given[axis];
  return given.length === expected.length && expected.every(agrees);
}

function tensorFromProto(proto: TensorProto): Tensor {
  const attr = {
    dtype: { value: { case: 'type', value: proto.dtype } },
    value: { value: { case: 'tensor', value: proto } },
  } as const;
  const graphDef = createMessage('GraphDef', { node: [{ name: 'default', op: 'Const', attr }] });
  using graph = Graph.fromGraphDef(encodeMessage('GraphDef', graphDef));
  return graph.operation('default').attr('value') as Tensor;
}

/** The signature that `options` ask for. With `outputs` alone there need not be one. */
export function chooseSignature(model: LoadedModel, options: RunOptions): Signature | undefined {
  const isOptional = options.signature === undefined && options.outputs !== undefined;
  if (isOptional && !model.hasSignatures) return undefined;
  const names = Object.keys(model.signatures);
  const name = options.signature ?? (names.length === 1 ? names[0] : DEFAULT_SIGNATURE);
  if (names.includes(name)) return model.signatures[name];
  if (isOptional) return undefined;
  throw new OpError(
    'NOT_FOUND',
    `The model has no signature ${describeValue(name)}; it has ${quoteAll(names)}`,
  );
}

export class ModelCall {
  /** The model's own, unless a tensor is inside a function. Its graph has `fed` and `fetched`. */
  readonly session: Session;
  /** The graph's tensors to feed: those that the caller names, and then those with defaults. */
  readonly fed: readonly Tensor[];
  readonly fetched: readonly Tensor[];
  readonly outputKeys: readonly string[];
  readonly #model: LoadedModel;
  readonly #signature: Signature | undefined;
  readonly #outputs: readonly (string | Variable)[];
  readonly #inputKeys: readonly string[];
  readonly #expected: readonly SignatureTensor[];
  readonly #defaults: readonly TensorProto[];

  constructor(model: LoadedModel, inputKeys: readonly string[], options: RunOptions) {
    this.#model = model;
    const signature = (this.#signature = chooseSignature(model, options));
    this.outputKeys = [options.outputs ?? Object.keys(signature!.outputs)].flat();
    this.#outputs = this.outputKeys.map((key) => this.#locate('outputs', key));
    const fetchedNames = this.#outputs.filter((each) => typeof each === 'string');
    const fedNames = inputKeys.map((key) => this.#locate('inputs', key) as string);
    this.session = model.openedCalls.sessionFor(model.session, [...fetchedNames, ...fedNames]);
    const { graph } = this.session;
    this.fetched = fetchedNames.map((name) => graph.tensor(name));
    if (options.outputs !== undefined) this.fetched.forEach(requireOutsideLoops);
    const named = fedNames.map((name) => graph.tensor(name));
    const inputOf = (key: string) => graph.tensor(this.#locate('inputs', key) as string);
    const defaults = Object.entries((signature && inputDefaults.get(signature)) ?? {}).filter(
      ([key]) => !named.includes(inputOf(key)),
    );
    this.#inputKeys = [...inputKeys, ...defaults.map(([key]) => key)];
    this.#defaults = defaults.map(([, value]) => value);
    this.fed = [...named, ...defaults.map(([key]) => inputOf(key))];
    this.#expected = this.fed.map(describeTensor);
    try {
      model.requirePrepared(this.fetched, this.fed);
    } catch (error) {
      throw hasCode(error, 'UNIMPLEMENTED') && core().isLite ? this.#withOpsOfRun(error) : error;
    }
  }

  /** Lite often lacks ops both of the set-up and of the run, and one error should list them all. */
  #withOpsOfRun(error: OpError): OpError {
    try {
      this.session.requireSupported(this.fetched, this.fed);
      return error;
    } catch (cause) {
      return new OpError(error.code, `${(cause as Error).message}. ${error.message}`, { cause });
    }
  }

  /** A checked tensor for each of `fed`. Call it inside a `tidy`. */
  convert(values: readonly Operand[]): Tensor[] {
    return [...values, ...this.#defaults.map(tensorFromProto)].map((value, index) => {
      const expected = this.#expected[index];
      const what = `The input '${this.#inputKeys[index]}'`;
      const tensor = toTensor(value, expected.dtype, what);
      if (tensor.dtype === expected.dtype && fits(tensor.shape, expected.shape)) return tensor;
      throw invalidArgument(
        `${what} must be ${describeType(expected)}, but is ${describeType(tensor)}`,
      );
    });
  }

  /** The fetched tensors, and the variables' values, by their keys. */
  arrange(results: readonly Tensor[]): Record<string, Tensor> {
    let next = 0;
    const values = this.#outputs.map((each) =>
      typeof each === 'string' ? results[next++] : each.read(),
    );
    return Object.fromEntries(this.outputKeys.map((key, index) => [key, values[index]]));
  }

  /** What to throw for a failed run: if it stopped at an input that was left out, all of those. */
  explain(error: unknown): unknown {
    if (!hasCode(error, 'INVALID_ARGUMENT') || !error.message.includes('Placeholder')) return error;
    const keys = new Map(
      Object.entries(this.#signature?.inputs ?? {}).map(([key, { name }]) => [
        this.session.graph.tensor(name),
        key,
      ]),
    );
    const missing = neededInputs(this.fetched, (tensor) => this.fed.includes(tensor)).map(
      (tensor) => `'${keys.get(tensor) ?? tensor.name}' (${describeType(tensor)})`,
    );
    if (missing.length === 0) return error;
    return invalidArgument(`The model needs a value for ${missing.join(', ')}`, { cause: error });
  }

  /** The full name of the tensor that a key stands for; for an output, it may be a variable. */
  #locate(side: keyof Signature, key: string): string | Variable {
    const model = this.#model;
    const declared = (each: keyof Signature) =>
      Object.hasOwn(this.#signature?.[each] ?? {}, key) ? this.#signature![each][key].name : null;
    const name = declared(side) ?? key;
    const own = findTensor(model.graph, name);
    if (side === 'outputs' && (!own || own.dtype === 'resource') && !declared(side)) {
      const variable = model.variables.find((each) => [each.name, `${each.name}:0`].includes(key));
      if (variable) return variable;
    }
    if (own || findTensor(model.openedCalls.sessionFor(model.session, [name]).graph, name))
      return name;
    const input = declared('inputs');
    if (input) return input;
    const signature = this.#signature ?? Object.values(model.signatures)[0];
    const roots = Object.values(signature.outputs).map((each) => model.graph.tensor(each.name).op);
    return searchInside(model.graph, roots, key, (nearest) =>
      invalidArgument(
        `The model has no ${side.slice(0, -1)} or tensor named '${key}'; ` +
          `its ${side} are ${quoteAll(Object.keys(signature[side]))}` +
          (nearest.length > 0 ? `. Tensors with names like it: ${quoteAll(nearest)}` : ''),
      ),
    );
  }
}
