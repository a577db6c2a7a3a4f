// The fused LSTMs. A quantized one computes its gates in floats, and rounds its states.

import { applyOp, runOp } from '../../values/dispatch.js';
import type { Tensor } from '../../values/tensor.js';
import type { Call, Operators } from '../graph/call.js';
import type { Value } from '../graph/value.js';
import { activationOf } from './activation.js';
import { quantize, real } from './levels.js';
import { clamp, concat, op, reduce } from './nodes.js';
import { times, transposed } from './products.js';
import { project, projectAll, realWeights, scan, scanBothWays, stepOnce } from './recurrence.js';
import type { Cell, Feed } from './recurrence.js';

const CELL = { activation: 'u8', cellClip: 'f32', projectionClip: 'f32' } as const;

interface CellOptions {
  activation: number;
  cellClip: number;
  projectionClip: number;
  isAsymmetric: boolean;
}

/** Where a direction's inputs start among the operator's. */
interface Places {
  weights: number;
  states: number;
  norms?: number;
}

// From the first of the weights. Each kind has one for the gates below, but no peephole for CANDIDATE.
const [RECURRENT, PEEPHOLES, BIASES, PROJECTION] = [4, 8, 11, 15];
const [INPUT, FORGET, CANDIDATE, OUTPUT] = [0, 1, 2, 3];
const ONE_WAY = { weights: 1, states: 18, norms: 20 };
const NORM_EPSILON = 1e-8;

const split = (x: Tensor, count: number) => applyOp('Split', [1, x], { num_split: count });
const clip = (x: Tensor, limit: number) => (limit > 0 ? clamp(x, -limit, limit) : x);

function normalize(x: Tensor): Tensor {
  const centered = op('Sub', x, reduce('Mean', x, -1, true));
  const variance = reduce('Mean', op('Square', centered), -1, true);
  return op('Mul', centered, op('Rsqrt', op('AddV2', variance, NORM_EPSILON)));
}

function lstmCell(call: Call, options: CellOptions, at: Places, x: Value, extra: Feed = []): Cell {
  const isAsymmetric = options.isAsymmetric || x.dtype !== 'float32';
  const { apply: activate } = activationOf(options.activation);
  const optional = (index: number) => call.given[index] && realWeights(call.given[index]);
  // Without weights of its own, the input gate is the opposite of the forget gate.
  const gates = [INPUT, FORGET, CANDIDATE, OUTPUT].slice(call.given[at.weights] ? 0 : 1);
  const ofGates = (start: number) => gates.map((gate) => call.input(start + gate));
  const biases = ofGates(at.weights + BIASES).map(real);
  const norms = at.norms && call.given[at.norms + FORGET] && ofGates(at.norms).map(realWeights);
  const peepholes = [0, 1, undefined, 2].map((place) =>
    place === undefined ? undefined : optional(at.weights + PEEPHOLES + place),
  );
  const recurrent = ofGates(at.weights + RECURRENT);
  const diagonals = recurrent[0].dims.length === 1 && concat(recurrent.map(realWeights), 0);
  const projection = call.given[at.weights + PROJECTION];
  const projectionBias = optional(at.weights + PROJECTION + 1);

  const step = (projected: Tensor, [output, memory]: Tensor[]) => {
    const fedBack = diagonals
      ? op('Mul', op('Tile', output, [1, gates.length]), diagonals)
      : project(output, recurrent, isAsymmetric);
    const sums = split(op('AddV2', fedBack, projected), gates.length);
    const sumOf = (gate: number, seen: Tensor) => {
      const [place, peephole] = [gates.indexOf(gate), peepholes[gate]];
      const sum = peephole ? op('AddV2', sums[place], op('Mul', seen, peephole)) : sums[place];
      return norms ? op('AddV2', op('Mul', normalize(sum), norms[place]), biases[place]) : sum;
    };
    const forget = op('Sigmoid', sumOf(FORGET, memory));
    const admit = gates[0] === INPUT ? op('Sigmoid', sumOf(INPUT, memory)) : op('Sub', 1, forget);
    const added = op('Mul', admit, activate(sumOf(CANDIDATE, memory)));
    const next = clip(op('AddV2', op('Mul', forget, memory), added), options.cellClip);
    const hidden = op('Mul', op('Sigmoid', sumOf(OUTPUT, next)), activate(next));
    if (!projection) return [hidden, next];
    const narrowed = project(hidden, [projection], isAsymmetric, projectionBias);
    return [clip(narrowed, options.projectionClip), next];
  };
  const feed = [{ x, weights: ofGates(at.weights) }, ...extra];
  const projected = projectAll(feed, isAsymmetric, norms ? undefined : concat(biases, 0));
  return { states: [call.input(at.states), call.input(at.states + 1)], projected, step };
}

/** The early form, which takes and gives its states, and also gives what it works with. */
function basicLstm(call: Call): Tensor[] {
  const [x, output, weights, bias, memory] = [0, 1, 2, 3, 4].map((at) => real(call.input(at)));
  const joined = concat([x, output], 1);
  const sums = runOp('BiasAdd', [times(joined, transposed(weights)), bias]);
  const [admit, candidate, forget, emit] = split(sums, 4);
  const gated = (gate: Tensor, value: Tensor) => op('Mul', op('Sigmoid', gate), value);
  const next = op('AddV2', gated(admit, op('Tanh', candidate)), gated(forget, memory));
  const results = [gated(emit, op('Tanh', next)), next, joined, sums];
  return results.map((each, index) => quantize(each, call.output(index)));
}

export const LSTMS: Operators = {
  LSTM(call) {
    const options = call.options({ ...CELL, isBasic: 'bool', isAsymmetric: 'bool' });
    if (options.isBasic) return basicLstm(call);
    const cell = lstmCell(call, options, ONE_WAY, call.inputOfRank(0, 2));
    return quantize(stepOnce(call, cell), call.output());
  },
  UNIDIRECTIONAL_SEQUENCE_LSTM(call) {
    const options = call.options({ ...CELL, isTimeMajor: 'bool', isAsymmetric: 'bool' });
    const cell = lstmCell(call, options, ONE_WAY, call.inputOfRank(0, 3));
    return quantize(scan(call, cell, options.isTimeMajor), call.output());
  },
  BIDIRECTIONAL_SEQUENCE_LSTM(call) {
    const options = call.options({
      ...CELL,
      mergesOutputs: 'bool',
      isTimeMajor: ['bool', 1],
      isAsymmetric: 'bool',
    });
    const places = [
      { weights: 1, states: 35 },
      { weights: 18, states: 37 },
    ];
    const weights = [40, 44].map((at) =>
      call.given.slice(at, at + 4).flatMap((each) => each ?? []),
    );
    return scanBothWays(call, options, { x: call.given[39], weights }, (direction, x, extra) =>
      lstmCell(call, options, places[direction], x, extra),
    );
  },
};
