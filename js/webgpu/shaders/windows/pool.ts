// Pooling: each window gives one value. Padding takes no part.

import {
  SHARED_WINDOWS,
  WORKGROUP_SIZE,
  type DilateCommand,
  type PoolCommand,
  type PooledAxis,
  type Pooling,
  type PoolTogetherCommand,
} from '../../../generated/gpu-commands.js';
import { wgslType } from '../elements.js';
import { vectorOf, type Program, type ShaderBuilder } from '../shader.js';
import { unroll } from '../unroll.js';
import { asWidth, elementAt, locate, rankFunction } from './pixels.js';

/** `add` takes in `x`, which is element `place` of the input, or a repeat unless `isNew`. */
interface Rule {
  start: string;
  add: string;
  result: string;
}

function ruleFor({ rule, width, result }: Pooling, period = ''): Rule {
  const [floats, ints, places, flags] = ['f32', 'i32', 'u32', 'bool'].map((type) =>
    vectorOf(type, width),
  );
  const lanes = width === 1 ? '0' : 'vec4u(0, 1, 2, 3)';
  const { type } = wgslType(result.element);
  const rules: Record<string, Rule> = {
    // As in TensorFlow, it starts from the lowest finite value and passes over NaN.
    Max: {
      start: `var total = ${floats}(-0x1.fffffep127f);`,
      add: 'total = select(total, x, rank(x) > rank(total));',
      result: 'total',
    },
    Average: {
      start: `var total = ${floats}();`,
      add: `total += select(${floats}(), x, isNew);`,
      result: 'total / f32(numTaps)',
    },
    // The first maximum. Nothing is greater than a NaN that comes first.
    Place: {
      start: `
        var found = firstPlace + ${lanes};
        var best = rank(load0(firstPlace));
        best = select(best, ${ints}(0x7fffffff), best == NAN_RANK);`,
      add: `
        found = select(found, place + ${lanes}, rank(x) > best);
        best = max(best, rank(x));`,
      result:
        type === 'vec2u'
          ? `vec2u(found % ${period}, 0)`
          : `${vectorOf(type, width)}(found % ${places}(${period}))`,
    },
    // Source 2 at the first element that equals the maximum in source 1.
    AtMaximum: {
      start: `
        let wanted = rank(load1(element));
        var isOpen = wanted != NAN_RANK;
        var picked = ${floats}();`,
      add: `
        let isHere = isOpen & (rank(x) == wanted);
        picked = select(picked, load2(place), isHere);
        isOpen = select(isOpen, ${flags}(), isHere);`,
      result: 'picked',
    },
  };
  return rules[rule];
}

/** Declares `load0` and so on, `store` and `rank`. */
export function declarePooling(s: ShaderBuilder, { sources, result, width }: Pooling): void {
  sources.forEach((source, i) => s.input(`load${i}`, source, asWidth(width)));
  s.output('store', result, asWidth(width));
  s.declare(rankFunction(width));
}

/** Statements that give the `origin`, `begin` and `end` in the input of the window at `position`. */
export function clipWindow(axis: PooledAxis, i: number, position: string): string {
  return `
    let origin${i} = i32(${position} * ${axis.stride} - ${axis.padBefore});
    let begin${i} = u32(max(origin${i}, 0));
    let end${i} = min(u32(origin${i}) + ${axis.taps}, ${axis.input});`;
}

export const countTaps = (axes: PooledAxis[]) =>
  axes.map((_, i) => `(end${i} - begin${i})`).join(' * ');

function placeIn({ axes, channels }: Pooling, at?: string): string {
  const sizes = axes.map(({ input }) => input);
  return elementAt(sizes, channels, at);
}

function findWindow(pooling: Pooling): string {
  const { axes, channels, width } = pooling;
  const sizes = axes.map(({ output }) => output);
  return `
    let element = id * ${width};
    ${locate('element', sizes, channels)}
    ${axes.map((axis, i) => clipWindow(axis, i, `position${i}`)).join('')}
    let numTaps = ${countTaps(axes)};
    let firstPlace = ${placeIn(pooling, 'begin')};`;
}

/** A window that the edge cuts short repeats its last pixel, so that no load waits for a branch. */
function forEachTap(axes: PooledAxis[], body: string): string {
  const isNew = axes.map((_, i) => `isNew${i}`).join(' && ');
  return axes.reduceRight((inner, { unrolledTaps }, i) => {
    if (unrolledTaps === 0) {
      return `for (var at${i} = begin${i}; at${i} < end${i}; at${i}++) { let isNew${i} = true; ${inner} }`;
    }
    return unroll(
      unrolledTaps,
      (tap) => `{
        let at${i} = min(begin${i} + ${tap}, end${i} - 1);
        let isNew${i} = begin${i} + ${tap} < end${i};
        ${inner}
      }`,
    );
  }, `let isNew = ${isNew}; ${body}`);
}

export function pool({ pooling, period }: PoolCommand, s: ShaderBuilder): Program {
  const { start, add, result } = ruleFor(pooling, period);
  declarePooling(s, pooling);
  return s.forEachItem(`
    ${findWindow(pooling)}
    ${start}
    ${forEachTap(pooling.axes, `let place = ${placeIn(pooling)}; let x = load0(place); ${add}`)}
    store(element, ${result});`);
}

export function dilate({ pooling, dilations }: DilateCommand, s: ShaderBuilder): Program {
  const { axes, channels, width } = pooling;
  const { start, add, result } = ruleFor(pooling);
  // A position in the padding wraps around to a large one.
  const loops = axes.reduceRight(
    (inner, { input, taps, stride, padBefore }, i) => `
      for (var tap${i} = 0u; tap${i} < ${taps}; tap${i}++) {
        let at${i} = position${i} * ${stride} + tap${i} * ${dilations[i]} - ${padBefore};
        if (at${i} < ${input}) { ${inner} }
      }`,
    `let x = load0(${placeIn(pooling)}) + load1((tap0 * ${axes[1].taps} + tap1) * ${channels} + channel);
    ${add}`,
  );
  const sizes = axes.map(({ output }) => output);
  declarePooling(s, pooling);
  return s.forEachItem(`
    let element = id * ${width};
    ${locate('element', sizes, channels)}
    ${start}
    ${loops}
    store(element, ${result});`);
}

/** For the rules Max and Average. Neighbouring invocations take neighbouring channels. */
export function poolTogether(
  { pooling, numWindows }: PoolTogetherCommand,
  s: ShaderBuilder,
): Program {
  const { start, add, result } = ruleFor(pooling);
  const tap = pooling.axes.map(
    (_, i) => `let at${i} = begin${i} + rest % (end${i} - begin${i}); rest /= end${i} - begin${i};`,
  );
  declarePooling(s, pooling);
  s.declare(`var<workgroup> totals: array<${vectorOf('f32', pooling.width)}, ${WORKGROUP_SIZE}>;`);
  return s.forEachWorkgroup(`
    let wanted = group * ${SHARED_WINDOWS} + lane % ${SHARED_WINDOWS};
    let id = min(wanted, ${numWindows} - 1);
    let isNew = true;
    ${findWindow(pooling)}
    ${start}
    for (var tap = lane / ${SHARED_WINDOWS}; tap < numTaps; tap += ${WORKGROUP_SIZE / SHARED_WINDOWS}) {
      var rest = tap;
      ${tap.reverse().join('\n')}
      let x = load0(${placeIn(pooling)});
      ${add}
    }
    totals[lane] = total;
    workgroupBarrier();
    if (lane >= ${SHARED_WINDOWS} || id != wanted) { return; }
    for (var other = lane + ${SHARED_WINDOWS}; other < ${WORKGROUP_SIZE}; other += ${SHARED_WINDOWS}) {
      let x = totals[other];
      ${add}
    }
    store(element, ${result});`);
}
