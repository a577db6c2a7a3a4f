// The update rules spelt in ordinary ops. A graph holds only ops that TensorFlow can run, and it has
// none for sparse Adam, or for a half-precision variable with float32 slots.

import { tidy } from '../values/lifetime.js';
import { add, clipByValue, div, maximum, pow, mul, sub } from '../ops/math-arithmetic.js';
import { abs, negative, sign, sqrt, square } from '../ops/math-functions.js';
import { greater, logicalAnd, where } from '../ops/math-logic.js';
import { reduceSum } from '../ops/reductions.js';
import type { Tensor } from '../values/tensor.js';

/** What one step does to some elements. */
export interface Outcome {
  /** The new values of the slots. */
  slots: Tensor[];
  /** What to take off the variable. */
  descent: Tensor;
}

/**
 * From some elements of a gradient and of the slots, and the scalar inputs of the rule's op. `read`
 * gives those elements of the variable, after its decay.
 */
export type Formula = (
  gradient: Tensor,
  slots: Tensor[],
  scalars: Tensor[],
  read: () => Tensor,
) => Outcome;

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

const moments = (gradient: Tensor, [m, v]: Tensor[], beta1: Tensor, beta2: Tensor) => [
  moveTowards(m, () => gradient, beta1),
  moveTowards(v, () => square(gradient), beta2),
];

/** With three slots, it is AMSGrad. */
export const adam: Formula = (gradient, [m, v, greatest], scalars) => {
  const [beta1Power, beta2Power, rate, beta1, beta2, epsilon] = scalars;
  const slots = moments(gradient, [m, v], beta1, beta2);
  if (greatest) slots.push(maximum(greatest, slots[1]));
  const corrected = div(mul(rate, sqrt(sub(1, beta2Power))), sub(1, beta1Power));
  const spread = () => add(sqrt(slots.at(-1)!), epsilon);
  return { slots, descent: scaledRatio(slots[0], corrected, spread) };
};

export const adadelta: Formula = (gradient, [gradients, moves], [rate, rho, epsilon]) => {
  const root = (x: Tensor) => sqrt(add(x, epsilon));
  const squares = moveTowards(gradients, () => square(gradient), rho);
  const move = tidy(() => scaledRatio(gradient, root(moves), () => root(squares)));
  return {
    slots: [squares, moveTowards(moves, () => square(move), rho)],
    descent: mul(move, rate),
  };
};

export const adamax: Formula = (gradient, [m, u], [beta1Power, , rate, beta1, beta2, epsilon]) => {
  const mean = moveTowards(m, () => gradient, beta1);
  const norm = tidy(() => maximum(mul(u, beta2), abs(gradient)));
  const descent = scaledRatio(mean, div(rate, sub(1, beta1Power)), () => add(norm, epsilon));
  return { slots: [mean, norm], descent };
};

export const nadam: Formula = (gradient, previous, scalars) => {
  const [, beta2Power, rate, beta1, beta2, epsilon, shareOfMean, shareOfGradient] = scalars;
  const slots = moments(gradient, previous, beta1, beta2);
  const ahead = tidy(() => add(mul(slots[0], shareOfMean), mul(gradient, shareOfGradient)));
  const spread = () => add(sqrt(div(slots[1], sub(1, beta2Power))), epsilon);
  return { slots, descent: scaledRatio(ahead, rate, spread) };
};

export const lamb: Formula = (gradient, previous, scalars, read) => {
  const [beta1Power, beta2Power, rate, beta1, beta2, epsilon] = scalars;
  const slots = moments(gradient, previous, beta1, beta2);
  const spread = () => add(sqrt(div(slots[1], sub(1, beta2Power))), epsilon);
  const move = scaledRatio(slots[0], div(1, sub(1, beta1Power)), spread);
  const [own, moved] = [read, () => move].map((x) => tidy(() => sqrt(reduceSum(square(x())))));
  const trust = where(logicalAnd(greater(own, 0), greater(moved, 0)), div(own, moved), 1);
  return { slots, descent: mul(move, mul(trust, rate)) };
};

export const lion: Formula = (gradient, [m], [rate, beta1, beta2]) => ({
  slots: [moveTowards(m, () => gradient, beta2)],
  descent: tidy(() => mul(sign(moveTowards(m, () => gradient, beta1)), rate)),
});

export const ftrl: Formula = (gradient, [previous, sums], scalars, read) => {
  const [rate, power, l1, l2, shrinkage, beta] = scalars;
  const value = read();
  const inverseRate = (squares: Tensor) => div(pow(squares, negative(power)), rate);
  const squares = tidy(() => add(previous, square(gradient)));
  const pull = () => sub(mul(shrinkage, 2), sub(inverseRate(squares), inverseRate(previous)));
  const linear = tidy(() => add(add(sums, gradient), mul(tidy(pull), value)));
  const quadratic = () => add(inverseRate(squares), add(mul(l2, 2), div(beta, rate)));
  const next = () => div(sub(clipByValue(linear, negative(l1), l1), linear), tidy(quadratic));
  return { slots: [squares, linear], descent: tidy(() => sub(value, next())) };
};
