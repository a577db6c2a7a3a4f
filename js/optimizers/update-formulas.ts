// The update rules spelt in ordinary ops. A graph holds only ops that TensorFlow can run, and it has
// none for sparse Adam, or for a half-precision variable with float32 slots.

import { tidy } from '../values/lifetime.js';
import { add, div, maximum, mul, sub } from '../ops/math-arithmetic.js';
import { negative, sqrt, square } from '../ops/math-functions.js';
import type { Tensor } from '../values/tensor.js';

/** What one step does to some elements. */
export interface Outcome {
  /** The new values of the slots. */
  slots: Tensor[];
  /** What to take off the variable. */
  descent: Tensor;
}

/** From some elements of a gradient and of the slots, and the scalar inputs of the rule's op. */
export type Formula = (gradient: Tensor, slots: Tensor[], scalars: Tensor[]) => Outcome;

// A temporary can be as large as the variable, so each is freed as soon as it has been used.
function moveTowards(average: Tensor, target: () => Tensor, kept: Tensor): Tensor {
  const distance = () => sub(target(), average);
  const move = () => mul(tidy(distance), sub(1, kept));
  return tidy(() => add(average, tidy(move)));
}

function scaledRatio(x: Tensor, rate: Tensor, divisor: () => Tensor): Tensor {
  return tidy(() => {
    const below = tidy(divisor);
    return div(mul(x, rate), below);
  });
}

export const gradientDescent: Formula = (gradient, _, [rate]) => ({
  slots: [],
  descent: mul(gradient, rate),
});

export function momentum(isNesterov: boolean): Formula {
  return (gradient, [previous], [rate, kept]) => {
    const pushed = (from: Tensor) => tidy(() => sub(mul(from, kept), mul(gradient, rate)));
    const velocity = pushed(previous);
    return { slots: [velocity], descent: negative(isNesterov ? pushed(velocity) : velocity) };
  };
}

export const adagrad: Formula = (gradient, [previous], [rate]) => {
  const squares = tidy(() => add(previous, square(gradient)));
  return { slots: [squares], descent: scaledRatio(gradient, rate, () => sqrt(squares)) };
};

/** With three slots, it is centered. */
export const rmsProp: Formula = (gradient, slots, [rate, rho, kept, epsilon]) => {
  const mean = slots.length === 3 ? moveTowards(slots[0], () => gradient, rho) : undefined;
  const squares = moveTowards(slots.at(-2)!, () => square(gradient), rho);
  const spread = () => sqrt(add(mean ? sub(squares, square(mean)) : squares, epsilon));
  const descent = tidy(() => add(scaledRatio(gradient, rate, spread), mul(slots.at(-1)!, kept)));
  return { slots: [...(mean ? [mean] : []), squares, descent], descent };
};

/** With three slots, it is AMSGrad. */
export const adam: Formula = (gradient, [m, v, greatest], scalars) => {
  const [beta1Power, beta2Power, rate, beta1, beta2, epsilon] = scalars;
  const slots = [
    moveTowards(m, () => gradient, beta1),
    moveTowards(v, () => square(gradient), beta2),
  ];
  if (greatest) slots.push(maximum(greatest, slots[1]));
  const corrected = div(mul(rate, sqrt(sub(1, beta2Power))), sub(1, beta1Power));
  const spread = () => add(sqrt(slots.at(-1)!), epsilon);
  return { slots, descent: scaledRatio(slots[0], corrected, spread) };
};
