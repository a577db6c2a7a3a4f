// What the fused recurrent operators share: their products, their states, and the loop over time.

import { invalidArgument } from '../../base/errors.js';
import { whileLoop } from '../../trace/control-flow.js';
import { runOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import type { Call } from '../graph/call.js';
import type { Value } from '../graph/value.js';
import { dequantize, quantize, real } from './levels.js';
import { concat, int32, op, shapeFrom, sizeAlong } from './nodes.js';
import { times, transposed } from './products.js';
import { asSigned, isSymmetric, signedWeights } from './weights.js';

/** The numbers of small weights. */
export function realWeights(weights: Value): Tensor {
  const { quantization } = weights.declared;
  return quantization ? dequantize(signedWeights(weights), quantization) : weights.tensor;
}

/** `x` times each matrix of [outputs, depth], side by side, and plus `bias`. */
export function project(
  x: Tensor,
  matrices: Value[],
  isAsymmetric: boolean,
  bias?: Tensor,
): Tensor {
  const [first, ...others] = matrices;
  if (matrices.every((each) => each.constant && isSymmetric(each, 0))) {
    const levels = first.rearranged('joined', (...all) => asSigned(concat(all, 0)), others);
    const scales = matrices.flatMap(({ dims, declared: { quantization } }) =>
      Array.from(
        { length: dims[0] },
        (_, row) => quantization!.scales[row] ?? quantization!.scales[0],
      ),
    );
    const range = isAsymmetric ? 'Asymmetric' : 'Symmetric';
    return runOp('_DynamicRangeMatMul', [x, levels, scales, bias ?? scales.map(() => 0)], {
      range,
    });
  }
  const join = (...all: Tensor[]) => transposed(concat(all, 0));
  const joined = matrices.some(({ declared }) => declared.quantization)
    ? join(...matrices.map(realWeights))
    : first.rearranged('joined_and_transposed', join, others);
  return bias ? op('BiasAdd', times(x, joined), bias) : times(x, joined);
}

/** One direction of a recurrent operator. */
export interface Cell {
  /** The inputs that it keeps between runs. The first is also each step's output. */
  readonly states: Value[];
  /** What depends on the input alone, for all steps at once. */
  readonly projected: Tensor;
  step(projected: Tensor, states: Tensor[]): Tensor[];
}

/** A quantized state is rounded after every step. */
export function rounded(x: Tensor, { declared }: Value): Tensor {
  const { quantization } = declared;
  return quantization ? dequantize(quantize(x, declared), quantization) : x;
}

export function keep(call: Call, { declared }: Value, x: Tensor): void {
  if (!declared.isVariable) throw invalidArgument(`Its state '${declared.name}' is no variable`);
  const { state } = call.program;
  state.write(state.kept(declared), op('Reshape', quantize(x, declared), declared.dims));
}

/** A state's elements, with a row for each example. */
const rowsOf = (state: Value, batch: Tensor) => op('Reshape', real(state), shapeFrom(batch, -1));

const advance = ({ step, states }: Cell, projected: Tensor, before: Tensor[]) =>
  step(projected, before).map((next, index) => rounded(next, states[index]));

/** For an input of [batch, depth]. */
export function stepOnce(call: Call, cell: Cell): Tensor {
  const { states, projected } = cell;
  const before = states.map((state) => rowsOf(state, sizeAlong(projected, 0)));
  const after = advance(cell, projected, before);
  states.forEach((state, index) => keep(call, state, after[index]));
  return after[0];
}

/** The outputs of every step, in the order and the layout of the input. */
export function scan(call: Call, cell: Cell, isTimeMajor: boolean, isBackward = false): Tensor {
  const timeFirst = (x: Tensor) => (isTimeMajor ? x : op('Transpose', x, [1, 0, 2]));
  const steps = timeFirst(cell.projected);
  const length = sizeAlong(steps, 0);
  const initial = cell.states.map((state) => rowsOf(state, sizeAlong(steps, 1)));
  const outputShape = op('Shape', initial[0]);
  const elements = { element_dtype: 'float32' };
  const body = (count: Tensor, outputs: Tensor, ...before: Tensor[]) => {
    const next = op('AddV2', count, 1);
    const time = isBackward ? op('Sub', length, next) : count;
    const after = advance(cell, op('GatherV2', steps, time, 0), before);
    return [next, op('TensorListSetItem', outputs, time, after[0]), ...after];
  };
  const empty = runOp('TensorListReserve', [outputShape, length], elements);
  const start = [int32(0), empty, ...initial];
  const [, outputs, ...last] = whileLoop(
    (...[count]) => op('Less', count, length),
    (...[count, list, ...before]) => body(count, list, ...before),
    start,
  );
  cell.states.forEach((state, index) => keep(call, state, last[index]));
  const known = steps.shape?.[0] ?? -1;
  return timeFirst(
    runOp('TensorListStack', [outputs, outputShape], { ...elements, num_elements: known }),
  );
}

/** A direction's input: the main one and any second, each with its weights. */
export type Feed = { x: Value; weights: Value[] }[];

export function projectAll(feed: Feed, isAsymmetric: boolean, bias: Tensor | undefined): Tensor {
  return feed
    .map(({ x, weights }, index) =>
      project(real(x), weights, isAsymmetric, index ? undefined : bias),
    )
    .reduce((sum, each) => op('AddV2', sum, each));
}

/**
 * Runs both directions. A second input is added to the first if it has weights, and otherwise takes
 * its place in the backward direction.
 */
export function scanBothWays(
  call: Call,
  { isTimeMajor, mergesOutputs }: { isTimeMajor: boolean; mergesOutputs: boolean },
  second: { x: Value | undefined; weights: Value[][] },
  cellFor: (direction: number, x: Value, extra: Feed) => Cell,
): Tensor[] {
  const outputs = second.weights.map((weights, direction) => {
    const isAdded = second.x && weights.length > 0;
    const x = (direction === 1 && !isAdded && second.x) || call.inputOfRank(0, 3);
    const cell = cellFor(direction, x, isAdded ? [{ x: second.x!, weights }] : []);
    return scan(call, cell, isTimeMajor, direction === 1);
  });
  const results = mergesOutputs ? [concat(outputs, 2)] : outputs;
  return results.map((each, index) => quantize(each, call.output(index)));
}
