// Stopping a gradient, and replacing one.

import { core } from '../wasm/module.js';
import { Reply, request } from '../values/wire.js';
import { requireUsable, runOp, type NameOption } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { collect, tidy } from '../values/lifetime.js';
import { graphBeingBuilt } from '../values/mode.js';
import { summarizeOperand, toTensor, type Operand } from '../values/operand.js';
import { nameOption } from '../ops/arguments.js';
import { tensorDType } from '../base/plain-value.js';
import { weakRef, type Weak } from '../base/weak.js';
import { Tensor } from '../values/tensor.js';
import { gradientCallback, type InputGradients } from './gradient-callback.js';
import { asList, type GradientSource } from './gradient-wire.js';
import { variableObservers, Variable } from '../variables/variable.js';

/** `x` itself, as a constant: no gradient flows back through it. */
export function stopGradient(x: Operand, options?: NameOption): Tensor {
  return runOp('StopGradient', [x], undefined, nameOption('stopGradient', options));
}

/** What the function given to `customGradient` returns. */
export interface ValueWithGradient<Value> {
  value: Value;
  /** From the gradient of each tensor of `value`, to that of each argument. */
  gradient: (...upstream: Tensor[]) => InputGradients;
}

interface Backward {
  gradient: ValueWithGradient<unknown>['gradient'];
  inputs: GradientSource[];
  /** What the forward pass made, which `gradient` may use. */
  tensors: Tensor[];
}

// The core says when it is done with one. A graph owns its own, which must not keep it alive.
const backwards = new Map<number, Backward | Weak<Backward>>();
let nextId = 0;

function findBackward(id: number): Backward | undefined {
  const entry = backwards.get(id);
  return entry && 'deref' in entry ? entry.deref() : entry;
}

function runBackward(reply: Reply): [GradientSource[], () => InputGradients] {
  const backward = findBackward(reply.number());
  const upstream = reply.tensors();
  if (!backward) throw invalidArgument('The graph of this custom gradient has been disposed');
  return [backward.inputs, () => backward.gradient(...upstream)];
}

function releaseBackward(id: number): void {
  for (const tensor of findBackward(id)?.tensors ?? []) tensor.dispose();
  backwards.delete(id);
}

/** A tensor that the call owns, so that the caller may dispose the argument. */
function toInput(argument: Operand): GradientSource {
  if (argument instanceof Variable) return argument;
  const tensor = toTensor(argument, tensorDType(summarizeOperand(argument)), 'An argument');
  return runOp('Identity', [tensor]);
}

function runForward(fn: (...inputs: never[]) => unknown, args: Operand[]) {
  const inputs = args.map(toInput);
  const requirePassed = (variable: Variable) => {
    if (!variable.trainable || inputs.includes(variable)) return;
    throw invalidArgument(
      `A function with a custom gradient uses the variable '${variable.name}', which would get ` +
        'no gradient; pass it as an argument',
    );
  };
  variableObservers.add(requirePassed);
  try {
    const result = fn(...(inputs as never[])) as Partial<ValueWithGradient<Tensor>> | undefined;
    const { value, gradient } = result ?? {};
    if (typeof gradient !== 'function' || !asList(value).every((each) => each instanceof Tensor)) {
      throw invalidArgument(
        'A function with a custom gradient must return { value, gradient }: tensors and a function',
      );
    }
    for (const output of asList(value!)) requireUsable(output, 'customGradient()');
    return { inputs, value: value!, gradient };
  } finally {
    variableObservers.delete(requirePassed);
  }
}

/**
 * A function that returns the `value` that `fn` does, and whose gradient is `fn`'s `gradient`. That
 * may use the arguments and any tensor that `fn` made: they last as long as it can be called. Pass
 * trainable variables as arguments.
 *
 * @example
 * const softplus = tl.customGradient((x) => ({
 *   value: tl.log1p(tl.exp(x)),
 *   gradient: (dy) => tl.mul(dy, tl.sigmoid(x)),
 * }));
 */
export function customGradient<
  Value extends Tensor | Tensor[],
  Inputs extends GradientSource[] = Tensor[],
>(fn: (...inputs: Inputs) => ValueWithGradient<Value>): (...args: Operand[]) => Value {
  if (typeof fn !== 'function') {
    throw invalidArgument(`customGradient() needs a function, but was given ${describeValue(fn)}`);
  }
  return (...args) => {
    const { host, isLite } = core();
    // It has no gradients to replace, but Keras's int8 layers come this way.
    if (isLite) return tidy(() => runForward(fn as never, args).value) as Value;
    host.runBackward ??= gradientCallback(runBackward);
    host.releaseBackward ??= releaseBackward;
    const graph = graphBeingBuilt();
    const [{ inputs, value, gradient, sources }, tensors] = collect(() => {
      const forward = runForward(fn as never, args);
      const sources = forward.inputs.map((each) =>
        each instanceof Tensor ? each : each.resource(),
      );
      return { ...forward, sources };
    });
    const backward = { gradient, inputs, tensors };
    const id = (nextId = (nextId + 1) | 0);
    request().tensors(asList(value)).tensors(sources);
    backwards.set(id, graph ? weakRef(backward) : backward);
    graph?.retained.push(backward);
    const outputs = new Reply(core()._tl_with_custom_gradient(graph?.address ?? 0, id)).tensors();
    return (Array.isArray(value) ? outputs : outputs[0]) as Value;
  };
}
