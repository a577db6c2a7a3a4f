// Ops written in JavaScript.

import { checked, core, noteUserError } from './core/module.js';
import type { ReplyAddress } from './core/native.js';
import { Reply, request } from './core/wire.js';
import { describeValue, ERROR_CODES, invalidArgument, OpError } from './errors.js';
import { tidy } from './lifetime.js';
import { withDefaultGraph } from './mode.js';
import { OpDef } from './op-def.js';
import { forgetSignature } from './op-signature.js';
import { toTensor, type Operand } from './operand.js';
import type { PlainAttr } from './proto/attr-value.js';
import { rawOps, type RawOp } from './raw-ops.js';
import type { Shape, Tensor } from './tensor.js';

/** All of a call's attributes, with defaults and inferred types filled in. */
export type KernelAttrs = Record<string, PlainAttr | Tensor>;

/** What implements an op. Lists of inputs and outputs are flattened. */
export interface OpImplementation {
  /**
   * Returns the output, or an array with one entry for each output. It runs eagerly, inside a
   * `tidy`, so it must `keep` any tensor that it stores.
   */
  kernel(inputs: Tensor[], attrs: KernelAttrs): Tensor | readonly Operand[] | void;
  /** Returns a shape for each output, which the kernel's must then fit. By default, unknown. */
  shape?(inputs: Shape[], attrs: KernelAttrs): readonly Readonly<Shape>[];
}

// The engine's stack overflowing inside WebAssembly would skip C++ destructors.
const MAX_NESTING = 100;

const implementations = new Map<string, OpImplementation>();
let nesting = 0;

// Called once the reply has been read, so that the tensors in it are freed.
function requireShallowNesting(): void {
  if (nesting <= MAX_NESTING) return;
  throw new OpError('RESOURCE_EXHAUSTED', `JavaScript ops are nested over ${MAX_NESTING} deep`);
}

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

/** Puts the message of what a callback threw in the request, and returns its code's number. */
function reportToCore(error: unknown): number {
  const ownMessage = (error as Partial<Error> | null | undefined)?.message;
  const message = typeof ownMessage === 'string' ? ownMessage : describeValue(error);
  noteUserError(message, error);
  request().text(message);
  const code = error instanceof OpError ? ERROR_CODES.indexOf(error.code) : -1;
  return 1 + (code >= 0 ? code : ERROR_CODES.indexOf('UNKNOWN'));
}

function toCallback(body: typeof runKernel) {
  const serve = (context: number, address: ReplyAddress) => {
    const reply = new Reply(address);
    const op = implementations.get(reply.text())!;
    const attrs = Object.fromEntries(reply.list(() => [reply.text(), reply.attr()] as const));
    body(op, attrs, reply, context);
  };
  return (context: number, address: ReplyAddress): number => {
    nesting++;
    try {
      withDefaultGraph(null, () => tidy(() => serve(context, address)));
      return 0;
    } catch (error) {
      return reportToCore(error);
    } finally {
      nesting--;
    }
  };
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
  const hasShape = implementation.shape !== undefined;
  if (hasShape && typeof implementation.shape !== 'function') {
    throw invalidArgument(`The shape of ${def.name} must be a function`);
  }
  const { host } = core();
  host.runKernel ??= toCallback(runKernel);
  host.inferShapes ??= toCallback(inferShapes);
  request().bytes(def.toBinary());
  checked(core()._tl_register_op(hasShape));
  implementations.set(def.name, implementation);
  forgetSignature(def.name);
  return rawOps[def.name];
}
