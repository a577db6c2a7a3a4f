// Resizing and its gradient. Coordinates follow src/ops/image/resampling.cc step by step,
// each rounded by `opaque`, because their last bit may choose a pixel.

import type {
  ResizeBackCommand,
  ResizeCommand,
  ResizedAxis,
  Resizing,
} from '../../../generated/gpu-commands.js';
import { wgslType } from '../elements.js';
import { vectorOf, type Program, type ShaderBuilder } from '../shader.js';
import { range } from '../unroll.js';
import { asWidth, elementAt, locate } from './pixels.js';

// For x >= 0. WGSL's round() takes a half to the even side.
const ROUND_HALF_UP =
  'fn roundHalfUp(x: f32) -> f32 { return floor(x) + f32(x - floor(x) >= 0.5); }';

/** With half-pixel centres the kernel is Keys's, and leaves out what lies beyond the edge. */
function cubicTaps(isKeys: boolean): string {
  const a = isKeys ? -0.5 : -0.75;
  const normalize = `
    weights = select(vec4f(), weights, (places >= vec4f()) & (places < vec4f(f32(size))));
    let sum = dot(weights, vec4f(1));
    if (sum != 0) { weights /= sum; }`;
  return `
    let places = floor(at) + vec4f(-1, 0, 1, 2);
    // TensorFlow reads its weights from a table with this many steps to a pixel.
    let x = abs(vec4f(-1, 0, 1, 2) - round(fraction * 1024) * 0x1p-10f);
    var weights = (x - 1) * select(${a} * (x - 2) * (x - 2), (${a + 2} * x - 1) * x - 1, x <= vec4f(1));
    ${isKeys ? normalize : ''}`;
}

/** Declares `taps`: the input positions that an output position reads, in order. Returns how many. */
function declareTaps(s: ShaderBuilder, { method, alignsCorners, hasHalfPixels }: Resizing): number {
  const half = hasHalfPixels ? 0.5 : 0;
  const methods: Record<string, [number, string]> = {
    Nearest: [
      1,
      `let places = vec4f(${alignsCorners ? 'roundHalfUp' : 'floor'}(scaled)); let weights = vec4f(1);`,
    ],
    Bilinear: [
      2,
      'let places = vec4f(floor(at), ceil(at), 0, 0); let weights = vec4f(1 - fraction, fraction, 0, 0);',
    ],
    Bicubic: [4, cubicTaps(hasHalfPixels)],
  };
  const [count, statements] = methods[method];
  s.declare(`
    struct Taps { places: vec4u, weights: vec4f }
    fn taps(position: u32, size: u32, scale: f32) -> Taps {
      let scaled = opaque(opaque(f32(position) + ${half}) * scale);
      let at = opaque(scaled - ${half});
      let fraction = at - floor(at);
      ${statements}
      return Taps(min(vec4u(max(places, vec4f())), vec4u(size - 1)), weights);
    }`);
  return count;
}

const tapsAt = (position: string, { input, scale }: ResizedAxis) =>
  `taps(${position}, ${input}, ${scale})`;

/** Declares `pixel(image, at0, at1, channel)`, which reads the source, and `store`. */
export function declareImages(
  s: ShaderBuilder,
  { source, result, width, channels }: Pick<Resizing, 'source' | 'result' | 'width' | 'channels'>,
  sizes: string[],
): string {
  const type = vectorOf(wgslType(result.element).type, width);
  s.input('load', source, asWidth(width));
  s.output('store', result, asWidth(width));
  s.declare(ROUND_HALF_UP);
  s.declare(`
    fn pixel(image: u32, at0: u32, at1: u32, channel: u32) -> ${type} {
      return ${type}(load(${elementAt(sizes, channels)}));
    }`);
  return type;
}

/** In this form, and not as a weighted sum, equal values stay exactly as they are. */
export const interpolation = (type: string) =>
  `fn interpolate(low: ${type}, high: ${type}, part: f32) -> ${type} { return low + (high - low) * part; }`;

function averageArea(type: string, axes: ResizedAxis[]): string {
  const loops = axes.reduceRight(
    (inner, { input, scale }, i) => `
      let begin${i} = opaque(f32(position${i}) * ${scale});
      let end${i} = opaque(f32(position${i} + 1) * ${scale});
      for (var place${i} = u32(begin${i}); f32(place${i}) < end${i}; place${i}++) {
        let weight${i} = (min(f32(place${i} + 1), end${i}) - max(f32(place${i}), begin${i})) / ${scale};
        let at${i} = min(place${i}, ${input} - 1);
        ${inner}
      }`,
    'value += pixel(image, at0, at1, channel) * weight0 * weight1;',
  );
  return `var value = ${type}(); ${loops}`;
}

function combineTaps(s: ShaderBuilder, resizing: Resizing, type: string): string {
  const count = declareTaps(s, resizing);
  const each = (term: (i: number) => string) => range(count).map(term);
  const combine = (axis: string, terms: string[]) => {
    if (count === 1) return terms[0];
    if (count === 2) return `interpolate(${terms.join(', ')}, ${axis}.weights[1])`;
    return `(${each((i) => `${terms[i]} * ${axis}.weights[${i}]`).join(' + ')})`;
  };
  if (count === 2) s.declare(interpolation(type));
  const rows = each((i) =>
    combine(
      'x',
      each((j) => `pixel(image, y.places[${i}], x.places[${j}], channel)`),
    ),
  );
  return `
    let y = ${tapsAt('position0', resizing.axes[0])};
    let x = ${tapsAt('position1', resizing.axes[1])};
    let value = ${combine('y', rows)};`;
}

function sizesOf({ axes }: Resizing) {
  return { inputs: axes.map(({ input }) => input), outputs: axes.map(({ output }) => output) };
}

export function resize({ resizing }: ResizeCommand, s: ShaderBuilder): Program {
  const { inputs, outputs } = sizesOf(resizing);
  const type = declareImages(s, resizing, inputs);
  return s.forEachItem(`
    let element = id * ${resizing.width};
    ${locate('element', outputs, resizing.channels)}
    ${resizing.method === 'Area' ? averageArea(type, resizing.axes) : combineTaps(s, resizing, type)}
    store(element, value);`);
}

/** Each input pixel gathers from the run of output positions, along each axis, that read it. */
export function resizeBack({ resizing }: ResizeBackCommand, s: ShaderBuilder): Program {
  const { inputs, outputs } = sizesOf(resizing);
  const type = declareImages(s, resizing, outputs);
  const last = declareTaps(s, resizing) - 1;
  s.declare(`
    fn firstReader(place: u32, size: u32, positions: u32, scale: f32) -> u32 {
      var low = 0u;
      var high = positions;
      while (low < high) {
        let middle = (low + high) / 2;
        if (taps(middle, size, scale).places[${last}] < place) { low = middle + 1; } else { high = middle; }
      }
      return low;
    }`);
  const firsts = resizing.axes.map(
    ({ input, output, scale }, i) =>
      `let first${i} = firstReader(position${i}, ${input}, ${output}, ${scale});`,
  );
  // Taps on one pixel stay apart, since an infinity times a weight of 0 is NaN.
  const loops = resizing.axes.reduceRight(
    (inner, axis, i) => `
      for (var at${i} = first${i}; at${i} < ${axis.output}; at${i}++) {
        var rest = ${tapsAt(`at${i}`, axis)};
        if (rest.places.x > position${i}) { break; }
        for (var tap = 0; tap <= ${last}; tap++) {
          let weight${i} = rest.weights.x;
          if (rest.places.x == position${i}) { ${inner} }
          rest = Taps(rest.places.yzww, rest.weights.yzww);
        }
      }`,
    'total += pixel(image, at0, at1, channel) * weight0 * weight1;',
  );
  return s.forEachItem(`
    let element = id * ${resizing.width};
    ${locate('element', inputs, resizing.channels)}
    ${firsts.join('\n')}
    var total = ${type}();
    ${loops}
    store(element, total);`);
}
