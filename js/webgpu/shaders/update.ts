// Updates in place: scatters, segment sums and optimizer steps.

import type { DType } from '../../base/dtype.js';
import type {
  DenseUpdateCommand,
  RuleUse,
  SparseUpdateCommand,
} from '../../generated/gpu-commands.js';
import { wgslType } from './elements.js';
import { NO_SLICE, PAIR } from './indices.js';
import type { Program, ShaderBuilder } from './shader.js';

/** `step` changes the elements named in `state`, given the value or gradient `g`. */
interface Rule {
  state: string[];
  /** Floats. An optimizer's first is its op's boolean attribute, and the rest its scalar inputs. */
  settings: string[];
  step: string;
}

const scatterSteps = (isLess: (a: string, b: string) => string): Record<string, string> => ({
  Update: 'x = g;',
  Add: 'x += g;',
  Sub: 'x -= g;',
  Mul: 'x *= g;',
  Min: `x = select(x, g, ${isLess('g', 'x')});`,
  Max: `x = select(x, g, ${isLess('x', 'g')});`,
});

const rule = (state: string, settings: string, step: string): Rule => ({
  state: state.split(' '),
  settings: settings.split(' '),
  step,
});

const adam = (state: string, divisor: string, extra = '') =>
  rule(
    state,
    'nesterov beta1Power beta2Power rate beta1 beta2 epsilon',
    `m += (g - m) * (1 - beta1);
     v += (g * g - v) * (1 - beta2);
     ${extra}
     let direction = select(m, g * (1 - beta1) + m * beta1, nesterov != 0);
     let stride = quotientOf(rate * squareRoot(1 - beta2Power), 1 - beta1Power);
     x -= quotientOf(direction * stride, squareRoot(${divisor}) + epsilon);`,
  );

const OPTIMIZER_RULES: Record<string, Rule> = {
  GradientDescent: rule('x', 'unused rate', 'x -= g * rate;'),
  Momentum: rule(
    'x velocity',
    'nesterov rate momentum',
    `velocity = velocity * momentum + g;
     x -= select(velocity * rate, g * rate + velocity * momentum * rate, nesterov != 0);`,
  ),
  KerasMomentum: rule(
    'x velocity',
    'nesterov rate momentum',
    `velocity = velocity * momentum - g * rate;
     x += select(velocity, velocity * momentum - g * rate, nesterov != 0);`,
  ),
  Adagrad: rule(
    'x squares',
    'accumulates rate',
    `if (accumulates != 0) { squares += g * g; }
     x -= g * rate * inverseRoot(squares);`,
  ),
  AdagradV2: rule(
    'x squares',
    'accumulates rate epsilon',
    `if (accumulates != 0) { squares += g * g; }
     x -= quotientOf(g * rate, squareRoot(squares) + epsilon);`,
  ),
  RMSProp: rule(
    'x squares velocity',
    'unused rate rho momentum epsilon',
    `squares += (g * g - squares) * (1 - rho);
     velocity = velocity * momentum + g * rate * inverseRoot(squares + epsilon);
     x -= velocity;`,
  ),
  CenteredRMSProp: rule(
    'x mean squares velocity',
    'unused rate rho momentum epsilon',
    `squares += (g * g - squares) * (1 - rho);
     mean += (g - mean) * (1 - rho);
     velocity = velocity * momentum + g * rate * inverseRoot(opaque(squares - mean * mean) + epsilon);
     x -= velocity;`,
  ),
  Adam: adam('x m v', 'v'),
  AdamWithAmsgrad: adam('x m v peak', 'peak', 'peak = larger(peak, v);'),
};

export function findRule(name: string, dtype: DType): Rule | undefined {
  const step = scatterSteps((a, b) => (dtype === 'float32' ? `isLess(${a}, ${b})` : `${a} < ${b}`))[
    name
  ];
  if (step && /^(float|int|uint)32$/.test(dtype)) return { state: ['x'], settings: [], step };
  return dtype === 'float32' ? OPTIMIZER_RULES[name] : undefined;
}

/** Declares `load`. The state at element `at` is read by `before`, and written by `after`. */
function applying(
  s: ShaderBuilder,
  { rule: name, isVariable, values, targets, settings }: RuleUse,
) {
  const found = findRule(name, values.element);
  if (!found) return undefined;
  const { state, step } = found;
  if (state.length !== targets.length || found.settings.length !== settings.length)
    return undefined;
  // Replacing moves bits.
  const element = name === 'Update' ? 'uint32' : values.element;
  if (isVariable) s.guard();
  s.input('load', { ...values, element });
  state.forEach((each, i) => s.buffer(`${each}Data`, targets[i], wgslType(element).type));
  const places = state.map((each, i) => `${each}Data[${targets[i].first} + at]`);
  const before = [
    ...found.settings.map((each, i) => `let ${each} = ${settings[i]};`),
    ...state.map((each, i) => `var ${each} = ${places[i]};`),
  ].join('\n');
  const after = state.map((each, i) => `${places[i]} = ${each};`).join('\n');
  return { before, step, after };
}

export function denseUpdate({ update }: DenseUpdateCommand, s: ShaderBuilder): Program | undefined {
  const parts = applying(s, update);
  if (!parts) return undefined;
  const { before, step, after } = parts;
  return s.forEachItem(`let at = id; ${before} let g = load(id); ${step} ${after}`);
}

/**
 * The invocations of a slice's first mention take all its mentions in order, so nothing races and
 * sums always round alike.
 */
export function sparseUpdate(command: SparseUpdateCommand, s: ShaderBuilder): Program | undefined {
  const parts = applying(s, command.update);
  if (!parts) return undefined;
  const { before, step, after } = parts;
  const { mentions, sliceSize } = command;
  s.input('pair', { ...command.pairs, element: PAIR });
  return s.forEachItem(`
    let head = id / ${sliceSize};
    let column = id - head * ${sliceSize};
    let slice = pair(head).x;
    if (slice == ${NO_SLICE} || (head > 0 && pair(head - 1).x == slice)) { return; }
    let at = slice * ${sliceSize} + column;
    ${before}
    for (var i = head; i < ${mentions} && pair(i).x == slice; i++) {
      let g = load(pair(i).y * ${sliceSize} + column);
      ${step}
    }
    ${after}`);
}
