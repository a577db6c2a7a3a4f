// Calls a gradient function that is written in JavaScript, for the core.

import { hostCallback, requireShallowNesting } from '../values/callbacks.js';
import { checked, core } from '../wasm/module.js';
import { request, type Reply } from '../values/wire.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { borrowGraph } from '../values/graph.js';
import { IndexedSlices } from '../values/indexed-slices.js';
import type { Operand } from '../values/operand.js';
import { Tensor } from '../values/tensor.js';
import { toGradient, writeGradients, type GradientSource } from './gradient-wire.js';

/** A gradient for each input, with `null` for none. For one input, its tensor alone will do. */
export type InputGradients = Tensor | IndexedSlices | null | readonly (Operand | null)[];

/**
 * `prepare` reads the rest of the reply. It returns the inputs, and what computes their gradients.
 * @internal
 */
export function gradientCallback(
  prepare: (reply: Reply) => [inputs: readonly GradientSource[], compute: () => InputGradients],
) {
  const serve = (reply: Reply, context: number) => {
    const [inputs, compute] = prepare(reply);
    requireShallowNesting();
    const result = compute();
    const isAlone = result === null || result instanceof Tensor || result instanceof IndexedSlices;
    const list = isAlone ? [result] : result;
    if (!Array.isArray(list) || list.length !== inputs.length) {
      throw invalidArgument(
        `The gradient function must return an entry for each of ${inputs.length} inputs, ` +
          `but returned ${describeValue(result)}`,
      );
    }
    const gradients = inputs.map((input, i) => toGradient(list[i], input, `Gradient ${i}`));
    writeGradients(request(), gradients);
    checked(core()._tl_set_gradients(context));
  };
  return hostCallback((reply, context) => {
    const graph = reply.number();
    if (graph === 0) serve(reply, context);
    else borrowGraph(graph, () => serve(reply, context));
  });
}
