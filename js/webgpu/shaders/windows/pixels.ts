// What the shaders over images share. Their tensors are [images, ...axes, channels].

import { vectorOf, type Width } from '../shader.js';

export const asWidth = (width: number) => width as Width;

/** Statements that cut an element's number into `image`, `position0` and so on, and `channel`. */
export function locate(element: string, sizes: string[], channels: string): string {
  const positions = sizes.map(
    (size, axis) => `
      let outer${axis} = outer${axis + 1} / ${size};
      let position${axis} = outer${axis + 1} - outer${axis} * ${size};`,
  );
  return `
    let outer${sizes.length} = ${element} / ${channels};
    let channel = ${element} - outer${sizes.length} * ${channels};
    ${positions.reverse().join('')}
    let image = outer0;`;
}

/** The number of the element of `image` and `channel` at `at0` and so on. */
export function elementAt(sizes: string[], channels: string, at = 'at'): string {
  const pixel = sizes.reduce((outer, size, axis) => `(${outer} * ${size} + ${at}${axis})`, 'image');
  return `${pixel} * ${channels} + channel`;
}

/**
 * Declares `rank(x)`, an integer that orders floats and is least for NaN. Comparing the floats
 * themselves would let a driver assume that they are finite, and take tiny ones for 0.
 */
export function rankFunction(width: number): string {
  const ints = vectorOf('i32', width);
  return `
    const NAN_RANK = ${ints}(-0x7fffffff);
    fn rank(x: ${vectorOf('f32', width)}) -> ${ints} {
      let bits = bitcast<${ints}>(x);
      let size = bits & ${ints}(0x7fffffff);
      return select(select(size, -size, bits < ${ints}()), NAN_RANK, size > ${ints}(0x7f800000));
    }`;
}
