// The fused simple RNNs, and SVDF.

import type { Tensor } from '../../values/tensor.js';
import type { Call, Operators } from '../graph/call.js';
import type { Value } from '../graph/value.js';
import { activationOf } from './activation.js';
import { quantize, real } from './levels.js';
import { concat, op, reduce } from './nodes.js';
import { keep, project, projectAll, realWeights, rounded } from './recurrence.js';
import { scan, scanBothWays, stepOnce, type Cell, type Feed } from './recurrence.js';

/** From `first`, its inputs are the weights, the recurrent weights, the bias and the state. */
function rnnCell(
  call: Call,
  { activation, isAsymmetric }: { activation: number; isAsymmetric: boolean },
  first: number,
  x: Value,
  extra: Feed = [],
): Cell {
  const [weights, recurrent, bias, state] = [0, 1, 2, 3].map((at) => call.input(first + at));
  const { apply } = activationOf(activation);
  return {
    states: [state],
    projected: projectAll([{ x, weights: [weights] }, ...extra], isAsymmetric, real(bias)),
    step: (projected, [before]) => [
      apply(op('AddV2', project(before, [recurrent], isAsymmetric), projected)),
    ],
  };
}

/** Each filter weighs its latest responses to the input, and a unit sums `rank` filters. */
function svdf(call: Call): Tensor {
  const options = call.options({ rank: 'i32', activation: 'u8', isAsymmetric: 'bool' });
  const [x, overTime, bias, state] = [
    call.input(0),
    call.inputOfRank(2, 2),
    call.given[3],
    call.input(4),
  ];
  const [filters, memory] = overTime.dims;
  const isAsymmetric = options.isAsymmetric || x.dtype !== 'float32';
  const latest = rounded(project(real(x), [call.input(1)], isAsymmetric), state);
  const earlier = op('Reshape', real(state), [-1, filters, memory]);
  const kept = op('Slice', earlier, [0, 0, 1], [-1, -1, -1]);
  const responses = concat([kept, op('ExpandDims', latest, 2)], 2);
  keep(call, state, responses);
  const weighed = op('Mul', responses, realWeights(overTime));
  const byUnit = op('Reshape', weighed, [-1, filters / options.rank, options.rank * memory]);
  const sums = reduce('Sum', byUnit, 2);
  const biased = bias ? op('BiasAdd', sums, real(bias)) : sums;
  return quantize(activationOf(options.activation).apply(biased), call.output());
}

const SEQUENCE = { isTimeMajor: 'bool', activation: 'u8' } as const;

export const RNNS: Operators = {
  SVDF: svdf,
  RNN(call) {
    const options = call.options({ activation: 'u8', isAsymmetric: 'bool' });
    return stepOnce(call, rnnCell(call, options, 1, call.inputOfRank(0, 2)));
  },
  UNIDIRECTIONAL_SEQUENCE_RNN(call) {
    const options = call.options({ ...SEQUENCE, isAsymmetric: 'bool' });
    return scan(call, rnnCell(call, options, 1, call.inputOfRank(0, 3)), options.isTimeMajor);
  },
  BIDIRECTIONAL_SEQUENCE_RNN(call) {
    const options = call.options({ ...SEQUENCE, mergesOutputs: 'bool', isAsymmetric: 'bool' });
    const weights = [10, 11].map((at) => (call.given[at] ? [call.given[at]] : []));
    return scanBothWays(call, options, { x: call.given[9], weights }, (direction, x, extra) =>
      rnnCell(call, options, 1 + 4 * direction, x, extra),
    );
  },
};
