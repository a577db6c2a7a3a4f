// The gradients of a function, and those of a graph's tensors.

import { core } from '../wasm/module.js';
import { Reply, request } from '../values/wire.js';
import { requireName, type NameOption } from '../values/dispatch.js';
import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import { tidy } from '../values/lifetime.js';
import { graphBeingBuilt } from '../values/mode.js';
import type { Operand } from '../values/operand.js';
import { checkOptions } from '../base/options.js';
import { Tensor } from '../values/tensor.js';
import { currentAssumptions } from '../values/assumptions.js';
import { observeDensifying } from './densify.js';
import {
  asList,
  readGradients,
  sourceTensor,
  targetTensor,
  upstreamGradients,
  writeGradients,
  type GradientSource,
} from './gradient-wire.js';
import type { SomeGradient } from '../values/indexed-slices.js';
import { NativeTape } from './recording.js';
import { Variable } from '../variables/variable.js';

/**
 * Calls `fn`, and returns its result with the gradient of that result's sum for each source. The
 * other tensors that `fn` makes are freed, as by `tidy`. It works eagerly, in a graph and under
 * `trace`, and calls can nest.
 *
 * @example
 * const table = tl.variable([1, 2, 3, 4]);
 * const { value, grads } = tl.valueAndGrads(() => tl.reduceSum(tl.gather(table, [1, 1])), [table]);
 * tl.convertToTensor(grads[0]).array(); // [0, 2, 0, 0], from an IndexedSlices
 */
export function valueAndGrads(
  fn: () => Tensor | Variable,
  sources: readonly GradientSource[],
): { value: Tensor; grads: SomeGradient[] } {
  const caller = 'valueAndGrads()';
  if (typeof fn !== 'function' || !Array.isArray(sources)) {
    throw invalidArgument(
      `${caller} needs a function and an array of sources, ` +
        `but was given ${describeValue(fn)} and ${describeValue(sources)}`,
    );
  }
  const watched = Array.from(sources, (source) => sourceTensor(source, caller));
  const tape = new NativeTape(false, graphBeingBuilt());
  try {
    const [value, grads] = tidy(() => {
      tape.watch(watched);
      tape.setRecording(true);
      const result = fn();
      const target = result instanceof Variable ? result.read() : targetTensor(result, caller);
      return [target, tape.differentiate([target], [], watched)] as const;
    });
    return { value, grads };
  } finally {
    tape.delete();
  }
}

/** The options of `gradients`. */
export interface GradientsOptions extends NameOption {
  /** For each of `ys`, the gradient that arrives at it. By default, or for `null`, ones. */
  gradYs?: Operand | readonly (Operand | null)[];
}

/**
 * Adds to the graph of `ys` the nodes that compute the gradient of their sum for each of `xs`.
 *
 * @example
 * const [dx] = tl.gradients([y], [x]);
 * session.run(dx, { x: [1, 2] });
 */
export function gradients(
  ys: Tensor | readonly Tensor[],
  xs: GradientSource | readonly GradientSource[],
  options: GradientsOptions = {},
): SomeGradient[] {
  const caller = 'gradients()';
  const { gradYs, name = 'gradients' } = checkOptions(caller, options, 'gradYs');
  requireName(name);
  const symbolic = asList(ys).find((y) => y instanceof Tensor && y.isSymbolic);
  const graph = symbolic?.graph ?? graphBeingBuilt();
  if (!graph) {
    throw new OpError(
      'FAILED_PRECONDITION',
      `${caller} needs a graph's tensors; in eager mode, use valueAndGrads() or a GradientTape`,
    );
  }
  const traced = currentAssumptions();
  if (traced) traced.needsGraph = true;
  observeDensifying();
  const add = () => {
    const targets = Array.from(asList(ys), (y) => targetTensor(y, caller));
    const upstream = upstreamGradients(gradYs, ys, 'gradYs');
    const sources = Array.from(asList(xs), (x) => sourceTensor(x, caller));
    writeGradients(request().tensors(targets), upstream).tensors(sources).text(name);
    return readGradients(new Reply(core()._tl_add_gradients(graph.address)));
  };
  return graph.asDefault(() => tidy(add));
}
