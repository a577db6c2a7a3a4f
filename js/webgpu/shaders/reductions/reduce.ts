// Reductions, the places of extremes, and softmax. None depends on the order in which threads run.

import type { DType } from '../../../base/dtype.js';
import {
  WORKGROUP_SIZE,
  type ExtremeCommand,
  type ReduceCommand,
  type ReducerQuery,
  type SoftmaxCommand,
} from '../../../generated/gpu-commands.js';
import { FLOAT_HELPERS, wgslType, widenInteger } from '../elements.js';
import type { Program, ShaderBuilder } from '../shader.js';

type Reducer = [start: string, combined: string];

const REDUCERS: Record<string, Record<string, Reducer> | undefined> = {
  float32: {
    Sum: ['0', 'total + x'],
    Prod: ['1', 'total * x'],
    Max: ['-infinity()', 'larger(total, x)'],
    Min: ['infinity()', 'smaller(total, x)'],
  },
  int32: {
    Sum: ['0', 'total + x'],
    Prod: ['1', 'total * x'],
    Max: ['-2147483648', 'max(total, x)'],
    Min: ['2147483647', 'min(total, x)'],
  },
  bool: { All: ['true', 'total && x'], Any: ['false', 'total || x'] },
};

function findReducer(op: string, dtype: DType): Reducer | undefined {
  return REDUCERS[dtype]?.[op];
}

export function reducer({ op, dtype }: ReducerQuery): boolean {
  return findReducer(op, dtype) !== undefined;
}

/** Neighbours read neighbouring terms. */
export function reduce(command: ReduceCommand, s: ShaderBuilder): Program | undefined {
  const dtype = command.source.element;
  const reducer = findReducer(command.op, dtype);
  if (!reducer) return undefined;
  s.declare(FLOAT_HELPERS);
  s.input('load', command.source);
  s.output('store', command.result);
  return s.forEachItem(`
    let terms = ${command.length};
    let parts = ${command.parts};
    let inner = ${command.inner};
    let start = id / (parts * inner) * terms * inner + id % inner;
    var total: ${wgslType(dtype).type} = ${reducer[0]};
    for (var term = id / inner % parts; term < terms; term += parts) {
      let x = load(start + term * inner);
      total = ${reducer[1]};
    }
    store(id, total);`);
}

/** The first of equal extremes wins, and a NaN never does. */
export function extreme(
  { isMax, source, result, length, inner }: ExtremeCommand,
  s: ShaderBuilder,
): Program {
  const dtype = source.element;
  const limit = dtype === 'float32' ? '0x1.fffffep+127f' : '2147483647i';
  s.input('load', source);
  s.output('store', result);
  return s.forEachItem(`
    let terms = ${length};
    let inner = ${inner};
    let start = id / inner * terms * inner + id % inner;
    var best = ${isMax ? `-${limit}${dtype === 'int32' ? ' - 1' : ''}` : limit};
    var place = 0u;
    for (var term = 0u; term < terms; term++) {
      let x = load(start + term * inner);
      if (x ${isMax ? '>' : '<'} best) { best = x; place = term; }
    }
    store(id, ${result.element === 'int64' ? widenInteger('place', 'uint32') : 'i32(place)'});`);
}

/** A workgroup for each row. */
export function softmax(command: SoftmaxCommand, s: ShaderBuilder): Program {
  s.declare(`${FLOAT_HELPERS} var<workgroup> partials: array<f32, ${WORKGROUP_SIZE}>;`);
  s.input('load', command.logits);
  s.output('store', command.result);
  const forEachColumn = (body: string) =>
    `for (var column = lane; column < columns; column += ${WORKGROUP_SIZE}) {
       let x = load(start + column);
       ${body}
     }`;
  const acrossLanes = (value: string, combine: (a: string, b: string) => string) => `
    partials[lane] = ${value};
    for (var half = ${WORKGROUP_SIZE / 2}u; half > 0; half /= 2) {
      workgroupBarrier();
      if (lane < half) { partials[lane] = ${combine('partials[lane]', 'partials[lane + half]')}; }
    }
    workgroupBarrier();
    ${value} = partials[0];
    workgroupBarrier();`;
  const result = command.isLog ? 'x - largest - log(total)' : 'exp(x - largest) / total';
  return s.forEachWorkgroup(`
    let columns = ${command.columns};
    let start = group * columns;
    var largest = load(start);
    ${forEachColumn('largest = larger(largest, x);')}
    ${acrossLanes('largest', (a, b) => `larger(${a}, ${b})`)}
    var total = 0.0;
    ${forEachColumn('total += exp(x - largest);')}
    ${acrossLanes('total', (a, b) => `${a} + ${b}`)}
    ${forEachColumn(`store(group * columns + column, ${result});`)}`);
}
