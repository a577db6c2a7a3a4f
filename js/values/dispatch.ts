// Applies an op: computes it at once, or adds a node while a graph is the default.

import { acquireCallSite, releaseIfUncached, type OpAttrs } from './call-site.js';
import { core } from '../wasm/module.js';
import { Reply, request } from './wire.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import type { Graph } from './graph.js';
import { graphBeingBuilt } from './mode.js';
import { convertInputs, fitsAsGiven, withListLengths, type OpInput } from './op-inputs.js';
import { signatureOf, type Signature } from '../registry/op-signature.js';
import type { Operation } from './operation.js';
import type { Tensor } from './tensor.js';

export type { OpAttrs } from './call-site.js';
export type { OpInput } from './op-inputs.js';
export type { Operand } from './operand.js';

/** The option that every op function takes. */
export interface NameOption {
  /** In a graph, the node's name, which is made unique. */
  name?: string;
}

/**
 * Applies the op `type`, and returns its outputs with lists flattened.
 *
 * `inputs` has one entry for each input of the OpDef, and an array for an input that is a list.
 * Plain values take the dtype that the op needs. `attrs` has TensorFlow's names; leave out, or set
 * to `undefined`, those that have defaults or that the inputs imply.
 */
export function applyOp(
  type: string,
  inputs: readonly OpInput[],
  attrs?: OpAttrs,
  name?: string,
): Tensor[] {
  const result = dispatch(signatureOf(type), inputs, attrs, name);
  return Array.isArray(result) ? result : result.outputs;
}

/** `applyOp` for an op with one output. */
export function runOp(
  type: string,
  inputs: readonly OpInput[],
  attrs?: OpAttrs,
  name?: string,
): Tensor {
  return applyOp(type, inputs, attrs, name)[0];
}

/** Returns an eager op's outputs, or the new node. */
export function dispatch(
  signature: Signature,
  inputs: readonly OpInput[],
  attrs: OpAttrs | undefined,
  name: string | undefined,
): Tensor[] | Operation {
  const graph = graphBeingBuilt();
  if (!graph && fitsAsGiven(signature, inputs)) return compute(signature, inputs, attrs);
  const temporaries: Tensor[] = [];
  try {
    const tensors = convertInputs(signature, inputs, attrs, temporaries);
    const allAttrs = withListLengths(signature, inputs, tensors, attrs);
    if (!graph) return compute(signature, tensors, allAttrs);
    return addNode(graph, signature, tensors, signature.inputNames(inputs), allAttrs, name);
  } finally {
    for (const temporary of temporaries) temporary.dispose();
  }
}

/** Throws unless `tensor` can be an input now: it is eager, or its graph is the default. */
export function requireUsable(tensor: Tensor, user: string): void {
  if (!tensor.isSymbolic || graphBeingBuilt()?.isWithin(tensor.graph)) return;
  if (graphBeingBuilt()?.isFinishedBody) {
    throw invalidArgument(
      `A custom gradient inside a conditional or a loop uses '${tensor.name}' from outside it; ` +
        'pass that tensor as an argument',
    );
  }
  throw invalidArgument(
    `${user} was given the symbolic tensor '${tensor.name}', whose graph is not the default; ` +
      'call it inside graph.asDefault(), or compute the tensor with Session.run()',
  );
}

/** Throws unless `name` is a string or absent. */
export function requireName(name: unknown): void {
  if (name === undefined || typeof name === 'string') return;
  throw invalidArgument(`A name must be a string, but is ${describeValue(name)}`);
}

function compute(
  signature: Signature,
  inputs: readonly Tensor[],
  attrs: OpAttrs | undefined,
): Tensor[] {
  for (let i = 0; i < inputs.length; i++) requireUsable(inputs[i], signature.name);
  const site = acquireCallSite(signature, attrs);
  try {
    request().eagerTensors(inputs);
    return new Reply(core()._tl_compute(site.address)).tensors();
  } finally {
    releaseIfUncached(site);
  }
}

function addNode(
  graph: Graph,
  signature: Signature,
  inputs: Tensor[],
  inputNames: string[],
  attrs: OpAttrs | undefined,
  name: string | undefined,
): Operation {
  requireName(name);
  for (const input of inputs) requireUsable(input, signature.name);
  if (!inputs.every((input) => input.isSymbolic)) {
    // As in TensorFlow, the constant operand of the node `add` is `add/y`.
    const prefix = graph.newNameScope(name || signature.name.replace(/^_/, ''));
    inputs = graph.withScope({ prefix }, () =>
      inputs.map((input, index) => graph.capture(input, inputNames[index])),
    );
    name = prefix;
  }
  const site = acquireCallSite(signature, attrs);
  try {
    request()
      .tensors(inputs)
      .text(name ?? '');
    return graph.readOperations(graph.native.addOperation(site.address))[0];
  } finally {
    releaseIfUncached(site);
  }
}
