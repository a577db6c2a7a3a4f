// Ops written in JavaScript.

import { hostCallback, requireShallowNesting } from '../values/callbacks.js';
import { checked, core } from '../wasm/module.js';
import { request, type Reply } from '../values/wire.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { OpDef } from '../registry/op-def.js';
import { forgetSignature } from '../registry/op-signature.js';
import { toTensor, type Operand } from '../values/operand.js';
import type { Published } from '../base/published.js';
import type { PlainAttr } from '../proto/attr-value.js';
import { rawOps, type RawOp } from '../ops/raw-ops.js';
import type { Shape, Tensor } from '../values/tensor.js';
import { gradientCallback, type InputGradients } from './gradient-callback.js';

/** All of a call's attributes, with defaults and inferred types filled in. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- The op's definition has the types.
export type KernelAttrs = Record<string, Published<any, PlainAttr | Tensor>>;

/** What implements an op. Lists of inputs and outputs are flattened. */
export interface OpImplementation {
  /**
   * Returns the output, or an array with one entry for each output. It runs eagerly, inside a
   * `tidy`, so it must `keep` any tensor that it stores.
   */
  kernel(inputs: Tensor[], attrs: KernelAttrs): Tensor | readonly Operand[] | void;
  /** Returns a shape for each output, which the kernel's must then fit. By default, unknown. */
  shape?(inputs: Shape[], attrs: KernelAttrs): readonly Readonly<Shape>[];
  /**
   * From the gradient of each output, to that of each input. Its tensors are eager under a tape, and
   * symbolic in a graph. Without it, differentiating the op is an error.
   */
  gradient?(
    upstream: Tensor[],
    op: { inputs: Tensor[]; outputs: Tensor[]; attrs: KernelAttrs },
  ): InputGradients;
}

const implementations = new Map<string, OpImplementation>();

function requireOnePerOutput(results: unknown, count: number, what: string): unknown[] {
  if (Array.isArray(results) && results.length === count) return results;
  throw invalidArgument(
    `The ${what} must return an array with an entry for each of ${count} outputs, ` +
      `but returned ${describeValue(results)}`,
  );
}

function runKernel(op: OpImplementation, attrs: KernelAttrs, reply: Reply, context: number): void {
  const inputs = reply.tensors();
  const dtypes = reply.list(() => reply.dtype());
  requireShallowNesting();
  const result = op.kernel(inputs, attrs) ?? [];
  if (typeof (result as { then?: unknown }).then === 'function') {
    throw invalidArgument('The kernel returned a promise, but must not be asynchronous');
  }
  const results = Array.isArray(result) || dtypes.length !== 1 ? result : [result];
  const outputs = requireOnePerOutput(results, dtypes.length, 'kernel').map((output, index) =>
    toTensor(output as Operand, dtypes[index], `Output ${index}`),
  );
  request().tensors(outputs);
  checked(core()._tl_set_outputs(context));
}

function inferShapes(op: OpImplementation, attrs: KernelAttrs, reply: Reply, context: number) {
  const inputs = reply.list(() => reply.shape());
  const numOutputs = reply.number();
  requireShallowNesting();
  const shapes = requireOnePerOutput(op.shape!(inputs, attrs), numOutputs, 'shape function');
  const writer = request();
  for (let index = 0; index < numOutputs; index++) {
    writer.shape(shapes[index] as Shape, `The shape of output ${index}`);
  }
  checked(core()._tl_set_output_shapes(context));
}

function readCall(reply: Reply): [OpImplementation, KernelAttrs] {
  const op = implementations.get(reply.text())!;
  return [op, Object.fromEntries(reply.list(() => [reply.text(), reply.attr()] as const))];
}

function toCallback(body: typeof runKernel) {
  return hostCallback((reply, context) => body(...readCall(reply), reply, context));
}

function opGradient(reply: Reply): [Tensor[], () => InputGradients] {
  const [op, attrs] = readCall(reply);
  const [inputs, outputs, upstream] = [reply.tensors(), reply.tensors(), reply.tensors()];
  return [inputs, () => op.gradient!(upstream, { inputs, outputs, attrs })];
}

/**
 * Adds an op written in JavaScript, and returns its function, which is also in `rawOps`. It works
 * eagerly and in graphs. What the kernel throws reaches the caller as the `cause` of an `OpError`.
 *
 * @example
 * const def = tl.OpDef.newBuilder().setName('Twice').addInputArg('x: float32')
 *   .addOutputArg('y: float32').build();
 * tl.registerOp(def, { kernel: ([x]) => tl.add(x, x), shape: ([x]) => [x] });
 * tl.rawOps.Twice({ x: [1, 2] }); // [2, 4]
 */
export function registerOp(def: OpDef, implementation: OpImplementation): RawOp {
  if (!(def instanceof OpDef)) {
    throw invalidArgument(`registerOp() needs an OpDef, but was given ${describeValue(def)}`);
  }
  if (typeof implementation?.kernel !== 'function') {
    throw invalidArgument(`The kernel of ${def.name} must be a function`);
  }
  const [hasShape, hasGradient] = (['shape', 'gradient'] as const).map((part) => {
    const type = typeof implementation[part];
    if (type === 'undefined' || type === 'function') return type === 'function';
    throw invalidArgument(`The ${part} of ${def.name} must be a function`);
  });
  const { host } = core();
  host.runKernel ??= toCallback(runKernel);
  host.inferShapes ??= toCallback(inferShapes);
  host.opGradient ??= gradientCallback(opGradient);
  request().bytes(def.toBinary());
  checked(core()._tl_register_op(hasShape, hasGradient));
  implementations.set(def.name, implementation);
  forgetSignature(def.name);
  return rawOps[def.name];
}
