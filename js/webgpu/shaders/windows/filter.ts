// Antialiased resizing, an axis at a time. The curves are those of src/ops/image/sampling_kernels.cc,
// and the coordinates follow resampling.cc step by step.

import type { FilterAxisCommand } from '../../../generated/gpu-commands.js';
import { vectorOf, type Program, type ShaderBuilder } from '../shader.js';
import { asWidth, locate } from './pixels.js';

const lanczos = (radius: number) => `
  if (x > ${radius}) { return 0; }
  if (x <= 1e-3) { return 1; }
  let angle = opaque(${Math.PI} * x);
  return ${radius} * sineAndCosine(angle).x * sineAndCosine(angle / ${radius}).x / (angle * angle);`;

/** Mitchell and Netravali's, with their parameters. */
const cubic = (b: number, c: number) => `
  if (x >= 2) { return 0; }
  if (x < 1) { return (${12 - 9 * b - 6 * c} * x + ${12 * b + 6 * c - 18}) * x * x / 6 + ${1 - b / 3}; }
  return ((${-b - 6 * c} * x + ${6 * b + 30 * c}) * x - ${12 * b + 48 * c}) * x / 6 + ${(b * 4) / 3 + 4 * c};`;

/** Statements that return the weight at the distance `x`. */
const CURVES: Record<string, string> = {
  lanczos1: lanczos(1),
  lanczos3: lanczos(3),
  lanczos5: lanczos(5),
  gaussian: 'return select(exp(-2 * x * x), 0, x >= 1.5);',
  box: 'return select(f32(x < 0.5), 0.5, x == 0.5);',
  triangle: 'return max(1 - x, 0);',
  keyscubic: cubic(0, 0.5),
  mitchellcubic: cubic(1 / 3, 1 / 3),
};

export function filterAxis(command: FilterAxisCommand, s: ShaderBuilder): Program {
  const { input, inner, reach } = command;
  const width = asWidth(command.width);
  const type = vectorOf('f32', width);
  s.input('load', command.source, width);
  s.output('store', command.result, width);
  s.declare(`fn curve(x: f32) -> f32 { ${CURVES[command.curve]} }`);
  return s.forEachItem(`
    let element = id * ${width};
    ${locate('element', [command.output], inner)}
    let at = opaque(opaque(opaque(f32(position0) + 0.5) * ${command.step}) - ${command.shift});
    var total = ${type}();
    var weights = 0.0;
    if (isFinite(at) && at >= 0 && at <= f32(${input})) {
      let first = u32(max(ceil(opaque(at - ${reach}) - 0.5), 0));
      let end = min(u32(max(floor(opaque(at + ${reach}) - 0.5) + 1, 0)), ${input});
      for (var place = first; place < end; place++) {
        let weight = curve(abs(opaque(opaque(f32(place) + 0.5) - at) * ${command.inverseSpread}));
        total += ${type}(load((image * ${input} + place) * ${inner} + channel)) * weight;
        weights += weight;
      }
    }
    store(element, total * select(quotientOf(1, weights), 0, isZero(weights)));`);
}
