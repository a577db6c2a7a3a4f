// Reductions, the places of extremes, and softmax. None depends on the order in which threads run.

import { FLOAT_HELPERS, wgslType, widenInteger } from './elements.js';
import { ShaderBuilder, WORKGROUP_SIZE, type Shader } from './shader.js';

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

/** From [outer, length, inner] to [outer, parts, inner]. Neighbours read neighbouring terms. */
export function reduce(op: string, dtype: string): Shader | undefined {
  const reducer = REDUCERS[dtype]?.[op];
  if (!reducer) return undefined;
  const s = new ShaderBuilder();
  s.declare(FLOAT_HELPERS);
  s.input('load', dtype);
  s.output('store', dtype);
  return s.forEachItem(`
    let first = ${s.parameter()};
    let terms = ${s.parameter()};
    let parts = ${s.parameter()};
    let inner = ${s.parameter()};
    let start = first + id / (parts * inner) * terms * inner + id % inner;
    var total: ${wgslType(dtype).type} = ${reducer[0]};
    for (var term = id / inner % parts; term < terms; term += parts) {
      let x = load(start + term * inner);
      total = ${reducer[1]};
    }
    store(id, total);`);
}

/** The first of equal extremes wins, and a NaN never does. */
export function extreme(op: string, dtype: string, resultType: string): Shader {
  const isMax = op === 'ArgMax';
  const limit = dtype === 'float32' ? '0x1.fffffep+127f' : '2147483647i';
  const s = new ShaderBuilder();
  s.input('load', dtype);
  s.output('store', resultType);
  return s.forEachItem(`
    let first = ${s.parameter()};
    let terms = ${s.parameter()};
    let inner = ${s.parameter()};
    let start = first + id / inner * terms * inner + id % inner;
    var best = ${isMax ? `-${limit}${dtype === 'int32' ? ' - 1' : ''}` : limit};
    var place = 0u;
    for (var term = 0u; term < terms; term++) {
      let x = load(start + term * inner);
      if (x ${isMax ? '>' : '<'} best) { best = x; place = term; }
    }
    store(id, ${resultType === 'int64' ? widenInteger('place', 'uint32') : 'i32(place)'});`);
}

/** A workgroup for each row. */
export function softmax(op: string): Shader {
  const s = new ShaderBuilder();
  s.declare(`${FLOAT_HELPERS} var<workgroup> partials: array<f32, ${WORKGROUP_SIZE}>;`);
  s.input('load', 'float32');
  s.output('store', 'float32');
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
  const result = op === 'LogSoftmax' ? 'x - largest - log(total)' : 'exp(x - largest) / total';
  return s.forEachWorkgroup(`
    let first = ${s.parameter()};
    let columns = ${s.parameter()};
    let start = first + group * columns;
    var largest = load(start);
    ${forEachColumn('largest = larger(largest, x);')}
    ${acrossLanes('largest', (a, b) => `larger(${a}, ${b})`)}
    var total = 0.0;
    ${forEachColumn('total += exp(x - largest);')}
    ${acrossLanes('total', (a, b) => `${a} + ${b}`)}
    ${forEachColumn(`store(group * columns + column, ${result});`)}`);
}
