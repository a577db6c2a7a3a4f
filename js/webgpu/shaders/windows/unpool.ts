// The gradients of pooling. Each input pixel gathers from the windows over it, in the CPU's order.

import type { Pooling, UnpoolCommand } from '../../../generated/gpu-commands.js';
import { vectorOf, type Program, type ShaderBuilder } from '../shader.js';
import { elementAt, locate } from './pixels.js';
import { clipWindow, countTaps, declarePooling } from './pool.js';

/** What `element` gets from `window`. Source 0 is the gradient of the windows. */
function shareFor({ rule, width, axes }: Pooling): string {
  const [floats, ints] = [vectorOf('f32', width), vectorOf('i32', width)];
  const lanes = width === 1 ? '0' : 'vec4u(0, 1, 2, 3)';
  const isFinite = (x: string) => `(abs(rank(${x})) < ${ints}(0x7f800000))`;
  const shares: Record<string, string> = {
    Average: `load0(window) / f32(${countTaps(axes)})`,
    // Source 1 has the place of each maximum.
    Place: `select(${floats}(), load0(window), load1(window) == element + ${lanes})`,
    // Source 1 has the maxima, and source 2 is what was pooled.
    Near: `select(${floats}(), load0(window), ${isFinite('load1(window)')} & ${isFinite('load2(element)')} &
        (abs(load2(element) - load1(window)) < ${floats}(1e-5)))`,
  };
  return shares[rule];
}

export function unpool({ pooling }: UnpoolCommand, s: ShaderBuilder): Program {
  const { axes, channels, width } = pooling;
  const [inputs, outputs] = [axes.map(({ input }) => input), axes.map(({ output }) => output)];
  const ranges = axes.map(
    ({ output, taps, stride, padBefore }, i) => `
      let padded${i} = position${i} + ${padBefore};
      let first${i} = select(0, (padded${i} - ${taps}) / ${stride} + 1, padded${i} >= ${taps});
      let last${i} = min(padded${i} / ${stride}, ${output} - 1);`,
  );
  const loops = axes.reduceRight(
    (inner, axis, i) => `
      for (var at${i} = first${i}; at${i} <= last${i}; at${i}++) {
        ${clipWindow(axis, i, `at${i}`)}
        ${inner}
      }`,
    `let window = ${elementAt(outputs, channels)}; total += ${shareFor(pooling)};`,
  );
  declarePooling(s, pooling);
  return s.forEachItem(`
    let element = id * ${width};
    ${locate('element', inputs, channels)}
    ${ranges.join('')}
    var total = ${vectorOf('f32', width)}();
    ${loops}
    store(element, total);`);
}
