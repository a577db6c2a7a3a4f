// Short ways to write loops and derivatives.

import * as tl from 'tensorloom';

export type Fn = (x: tl.Tensor) => tl.Tensor;

export const derivative =
  (fn: Fn): Fn =>
  (x) =>
    tl.valueAndGrads(() => fn(x), [x]).grads[0] as tl.Tensor;

export const iterate = (
  times: tl.Operand,
  step: (y: tl.Tensor, i: tl.Tensor) => tl.Tensor,
  first: tl.Tensor,
) =>
  tl.whileLoop(
    (i) => tl.less(i, times),
    (i, y) => [tl.add(i, 1), step(y, i)],
    [0, first],
  )[1];

export const repeat = (times: tl.Operand, step: Fn, first: tl.Tensor) =>
  iterate(times, (y) => step(y), first);
