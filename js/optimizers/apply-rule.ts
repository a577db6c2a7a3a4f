// Updates one variable and its slots by a rule: with the rule's own op where there is one for the
// dtype and the mode, and otherwise by its formula.

import { runOp, type OpAttrs } from '../values/dispatch.js';
import { IndexedSlices } from '../values/indexed-slices.js';
import { tidy } from '../values/lifetime.js';
import { executingEagerly } from '../values/mode.js';
import { gather } from '../ops/gather.js';
import { mul, sub } from '../ops/math-arithmetic.js';
import { cast } from '../ops/math-functions.js';
import { expandDims } from '../ops/shape.js';
import type { Tensor } from '../values/tensor.js';
import { isHalf } from '../base/typed-arrays.js';
import type { Step } from './optimizer-step.js';
import { valuesOf, widen, type DenseOrSparse } from '../ops/dense-or-sparse.js';
import type { Formula } from './update-formulas.js';
import type { Variable } from '../variables/variable.js';

/** How an optimizer changes a variable. */
export interface Rule {
  /** Without ops, the formula does all the work. */
  denseOp?: string;
  /** One that starts with `_` is not TensorFlow's, and so cannot be in a graph. */
  sparseOp?: string;
  attrs?: OpAttrs;
  /** How many of the ops' scalar inputs come before the gradient. By default, all. */
  numLeadingScalars?: number;
  /** Whether a gradient of zero changes nothing, so that a sparse update equals the dense one. */
  ignoresZeros?: boolean;
  formula: Formula;
}

/** One variable's part in a step. All but the variable is in its working dtype. */
export interface Update {
  variable: Variable;
  slots: Variable[];
  /** If it is sparse, it has no repeated index. */
  gradient: DenseOrSparse;
  scalars: Tensor[];
  /** The share of the variable that weight decay takes first. */
  decay: Tensor | undefined;
  /** Whether a sparse gradient is to change only its own rows. */
  isLazy: boolean;
}

function needsDenseGradient(rule: Rule, { variable, gradient, decay, isLazy }: Update): boolean {
  if (isLazy || !(gradient instanceof IndexedSlices)) return false;
  // A half type is rounded once, after both the decay and the rule.
  return !rule.ignoresZeros || (decay !== undefined && isHalf(variable.dtype));
}

/** How many elements the update's largest temporary may have, beyond those of its gradient. */
function scratchSize(rule: Rule, update: Update): number {
  const { variable, gradient, decay, isLazy } = update;
  const isWhole =
    gradient instanceof IndexedSlices
      ? !isLazy && (decay || !rule.ignoresZeros)
      : decay || isHalf(variable.dtype) || !rule.denseOp;
  return isWhole ? variable.size! : 0;
}

/** The rows of `variable` that `indices` name, or all of it. */
function read(step: Step, variable: Variable, indices: Tensor | undefined): Tensor {
  return step.after(() => (indices ? gather(variable, indices) : variable.read()));
}

function replace(step: Step, variable: Variable, indices: Tensor | undefined, value: Tensor): void {
  if (indices) step.write('ResourceScatterUpdate', [variable, indices, value]);
  else step.write('AssignVariableOp', [variable, value]);
}

function subtract(step: Step, variable: Variable, indices: Tensor | undefined, value: Tensor) {
  if (indices) step.write('ResourceScatterSub', [variable, indices, value]);
  else step.write('AssignSubVariableOp', [variable, value]);
}

const indicesOf = (x: DenseOrSparse) => (x instanceof IndexedSlices ? x.indices : undefined);

function applyDecay(step: Step, { variable, gradient, isLazy }: Update, decay: Tensor): void {
  const indices = isLazy ? indicesOf(gradient) : undefined;
  // A read that was still alive would make the write copy the variable.
  const lost = tidy(() => mul(read(step, variable, indices), decay));
  subtract(step, variable, indices, lost);
  lost.dispose();
}

function applyFormula(step: Step, { formula }: Rule, update: Update, gradient: DenseOrSparse) {
  const { variable, slots, scalars, decay } = update;
  const indices = indicesOf(gradient);
  const previous = () => slots.map((slot) => read(step, slot, indices));
  const decayed = () => {
    const value = widen(read(step, variable, indices));
    return decay && isHalf(variable.dtype) ? sub(value, mul(value, decay)) : value;
  };
  const outcome = tidy(() => formula(valuesOf(gradient), previous(), scalars, decayed));
  if (isHalf(variable.dtype)) {
    const rounded = tidy(() => cast(sub(tidy(decayed), outcome.descent), variable.dtype));
    replace(step, variable, indices, rounded);
  } else {
    subtract(step, variable, indices, outcome.descent);
  }
  slots.forEach((slot, i) => replace(step, slot, indices, outcome.slots[i]));
}

function applyOwnOp(step: Step, rule: Rule, update: Update, gradient: DenseOrSparse): void {
  const { variable, slots, scalars } = update;
  const { numLeadingScalars = scalars.length } = rule;
  const isSparse = gradient instanceof IndexedSlices;
  const inputs: (Variable | Tensor)[] = [variable, ...slots];
  for (let i = 0; i < numLeadingScalars; i++) inputs.push(scalars[i]);
  if (isSparse) inputs.push(gradient.values, gradient.indices);
  else inputs.push(gradient);
  for (let i = numLeadingScalars; i < scalars.length; i++) inputs.push(scalars[i]);
  step.write(isSparse ? rule.sparseOp! : rule.denseOp!, inputs, rule.attrs);
}

function toDense(step: Step, { values, indices }: IndexedSlices, { shape }: Variable): Tensor {
  return step.after(() => runOp('ScatterNd', [expandDims(indices, 1), values, shape as number[]]));
}

function applyUpdate(step: Step, rule: Rule, update: Update): void {
  const { variable, decay } = update;
  const isNarrow = isHalf(variable.dtype);
  if (decay && !isNarrow) applyDecay(step, update, decay);
  const gradient = needsDenseGradient(rule, update)
    ? toDense(step, update.gradient as IndexedSlices, variable)
    : update.gradient;
  const lacksOp =
    isNarrow ||
    !rule.sparseOp ||
    (gradient instanceof IndexedSlices && !executingEagerly() && rule.sparseOp.startsWith('_'));
  (lacksOp ? applyFormula : applyOwnOp)(step, rule, update, gradient);
}

/**
 * Each update frees its temporaries before the next makes any. The largest go first, so that if
 * memory is short, the step fails before it has written anything. Call it inside a `tidy`.
 */
export function applyRule(step: Step, rule: Rule, updates: Update[]): void {
  if (updates.length === 1) return applyUpdate(step, rule, updates[0]);
  const sized = updates.map((update) => ({ update, size: scratchSize(rule, update) }));
  for (const { update } of sized.sort((a, b) => b.size - a.size)) {
    tidy(() => applyUpdate(step, rule, update));
  }
}
