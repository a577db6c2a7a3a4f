// Which ops may be in the branches that gradients and tracing run again.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';

beforeAll(() => tl.init());

type Fn = (x: tl.Tensor) => tl.Tensor;

/** In a graph, at 3, of a conditional whose branch is x times `factor(x)`. */
function derivative(factor: Fn) {
  const product: Fn = (x) =>
    tl.cond(
      tl.greater(x, 0),
      () => tl.mul(x, factor(x)),
      () => x,
    );
  const traced = tl.trace((x: tl.Tensor) => tl.valueAndGrads(() => product(x), [x]).grads[0]);
  return (traced(tl.tensor(3)) as tl.Tensor).array();
}

test.each<[string, Fn, number]>([
  ['CheckNumerics', (tensor) => tl.rawOps.CheckNumerics({ tensor, message: '' }), 6],
  ['DeepCopy', (x) => tl.rawOps.DeepCopy({ x }), 6],
  ['GuaranteeConst', (input) => tl.rawOps.GuaranteeConst({ input }), 6],
  ['Empty', () => tl.add(tl.rawOps.Empty({ shape: [], dtype: 'float32', init: true }), 2), 2],
  ['StatelessRandomGetAlg', () => tl.cast(tl.rawOps.StatelessRandomGetAlg({}), 'float32'), 1],
])('a branch with %s, which touches no state, has a gradient', (_, factor, expected) => {
  expect(derivative(factor)).toBe(expected);
});

test('a branch that draws random numbers has none', () => {
  const draw = () => tl.rawOps.RandomUniform({ shape: [], dtype: 'float32' });
  expect(() => derivative(draw)).toThrow(refusal('UNIMPLEMENTED', 'RandomUniform'));
});
