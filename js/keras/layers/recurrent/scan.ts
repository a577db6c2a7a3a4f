// Takes a cell through a sequence: by a loop in a graph, and otherwise step by step.

import { invalidArgument } from '../../../base/errors.js';
import { fill, zerosLike } from '../../../ops/fill.js';
import { stack, unstack } from '../../../ops/join-split.js';
import { add } from '../../../ops/math-arithmetic.js';
import { less, where } from '../../../ops/math-logic.js';
import { expandDims, shape } from '../../../ops/shape.js';
import { slice } from '../../../ops/layout.js';
import { whileLoop } from '../../../trace/control-flow.js';
import { runOp } from '../../../values/dispatch.js';
import { tidy } from '../../../values/lifetime.js';
import { executingEagerly } from '../../../values/mode.js';
import type { Tensor } from '../../../values/tensor.js';
import { currentScope, withScope } from '../../engine/scopes.js';
import type { Stepper } from './cell.js';
import { sizeAlong } from '../shapes.js';

export interface ScanOptions {
  /** With time first. A step where it is false leaves the states as they are. */
  mask: Tensor | undefined;
  /** What such a step gives: zeros, the output before it, or the state that the cell outputs. */
  skipped: 'zeros' | 'output' | 'state';
  returnSequences: boolean;
  unroll: boolean;
}

/** Gives a step's output, and what to carry to the next. */
type Advance = (inputs: Tensor[], carried: Tensor[]) => [Tensor, Tensor[]];

/** The outputs with time first, if `like` shows what one looks like, and what was carried last. */
type Run = (
  advance: Advance,
  sequences: Tensor[],
  initial: Tensor[],
  like: Tensor | undefined,
) => [Tensor | undefined, Tensor[]];

function padRank(mask: Tensor, rank: number): Tensor {
  return mask.rank! < rank ? padRank(expandDims(mask, -1), rank) : mask;
}

const stepByStep: Run = (advance, sequences, initial, like) => {
  const steps = sequences.map((each) => unstack(each));
  const outputs: Tensor[] = [];
  let carried = initial;
  for (let time = 0; time < steps[0].length; time++) {
    const inputs = steps.map((each) => each[time]);
    const step = () => advance(inputs, carried);
    // Penalties must outlive the step.
    [outputs[time], carried] = currentScope().losses ? step() : tidy(step);
  }
  return [like && stack(outputs), carried];
};

const listShape = (dims: Tensor['shape']) => dims?.map((size) => size ?? -1) ?? -1;

function withoutPenalties<T>(step: () => T): T {
  const losses: Tensor[] | undefined = currentScope().losses && [];
  const result = withScope({ losses }, step);
  if (losses?.length) throw invalidArgument('A cell that adds a loss needs unroll: true');
  return result;
}

const inLoop: Run = (advance, sequences, initial, like) => {
  const length = sizeAlong(sequences[0], 0);
  const readers = sequences.map((each) => {
    const dims = listShape(each.shape!.slice(1));
    const list = runOp('TensorListFromTensor', [each, dims]);
    return (time: Tensor) =>
      runOp('TensorListGetItem', [list, time, dims], { element_dtype: each.dtype });
  });
  const attrs = { element_dtype: like?.dtype };
  const empty = like ? [runOp('TensorListReserve', [listShape(like.shape), length], attrs)] : [];
  const body = (time: Tensor, carried: Tensor[], lists: Tensor[]) => {
    const inputs = readers.map((read) => read(time));
    const [output, next] = withoutPenalties(() => advance(inputs, carried));
    const written = lists.map((list) => runOp('TensorListSetItem', [list, time, output]));
    return [add(time, 1), next, written] as const;
  };
  const start = [fill([], 0, { dtype: 'int32' }), initial as Tensor[], empty as Tensor[]] as const;
  const [, carried, [list]] = whileLoop((time) => less(time, length), body, start);
  const count = { num_elements: typeof length === 'number' ? length : -1 };
  return [like && runOp('TensorListStack', [list, shape(like)], { ...attrs, ...count }), carried];
};

/** Zeros like the output of a cell that does not say what it gives. A trial step shows it. */
function tryStep({ step }: Stepper, sequences: Tensor[], states: Tensor[]): Tensor {
  const inputs = sequences.map((each) =>
    fill(slice(shape(each), [1], [-1]), 0, { dtype: each.dtype }),
  );
  return zerosLike(withScope({ losses: undefined }, () => step(inputs, states))[0]);
}

/** `x` has time first, as the outputs do if they are all returned. */
export function scan(
  stepper: Stepper,
  x: Tensor,
  initial: Tensor[],
  { mask, skipped, returnSequences, unroll }: ScanOptions,
): [output: Tensor, states: Tensor[]] {
  const { outputState } = stepper;
  const projected = stepper.project(x);
  const like =
    outputState === undefined ? tryStep(stepper, projected, initial) : initial[outputState];
  const outputIsState = outputState !== undefined && (!mask || skipped === 'state');
  const carriesOutput = !outputIsState && (!returnSequences || (!!mask && skipped !== 'zeros'));
  const advance: Advance = (inputs, carried) => {
    const before = carried.slice(0, initial.length);
    const [result, after] = stepper.step(inputs.slice(0, projected.length), before);
    const choose = (fresh: Tensor, kept: Tensor | number) =>
      mask ? where(padRank(inputs.at(-1)!, fresh.rank!), fresh, kept) : fresh;
    const states = after.map((state, index) => choose(state, before[index]));
    if (outputIsState) return [states[outputState], states];
    const output = choose(result, skipped === 'zeros' ? 0 : carried.at(-1)!);
    return [output, carriesOutput ? [...states, output] : states];
  };
  const length = x.shape![0];
  const run = length && (length === 1 || unroll || executingEagerly()) ? stepByStep : inLoop;
  const leastRank = Math.min(...[like, ...initial].map(({ rank }) => rank!));
  const [outputs, carried] = run(
    advance,
    mask ? [...projected, padRank(mask, leastRank + 1)] : projected,
    carriesOutput ? [...initial, zerosLike(like)] : initial,
    returnSequences ? like : undefined,
  );
  const last = outputIsState ? carried[outputState] : carried.at(-1)!;
  return [outputs ?? last, carried.slice(0, initial.length)];
}
