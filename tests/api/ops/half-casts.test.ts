// Casts to and from the 16-bit floats, at every value and on each side of every tie.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

beforeAll(() => tl.init());

const bitsOf = async (x: tl.Tensor) => new Uint16Array((await x.readBytes()).slice().buffer);
const firstDifference = (got: ArrayLike<number>, wanted: ArrayLike<number>) =>
  Array.from(wanted).findIndex((value, i) => !Object.is(got[i], value));

describe.each([
  { dtype: 'float16', digits: 10, bias: 15 },
  { dtype: 'bfloat16', digits: 7, bias: 127 },
] as const)('$dtype', ({ dtype, digits, bias }) => {
  const infinity = (2 * bias + 1) << digits;
  const nan = infinity | (1 << (digits - 1));
  // As if there were no infinity.
  const magnitudeOf = (bits: number) => {
    const [exponent, fraction] = [bits >> digits, bits % 2 ** digits];
    return (fraction + (exponent && 2 ** digits)) * 2 ** (Math.max(exponent, 1) - bias - digits);
  };
  const valueOf = (bits: number) => {
    const rest = bits & 0x7fff;
    const magnitude = rest < infinity ? magnitudeOf(rest) : rest === infinity ? Infinity : NaN;
    return bits === rest ? magnitude : -magnitude;
  };

  test('every value widens exactly', () => {
    const all = Uint16Array.from({ length: 65536 + 7 }, (_, i) => i);
    const wide = tl.cast(tl.Tensor.fromBytes(new Uint8Array(all.buffer), { dtype }), 'float32');
    expect(firstDifference(wide.data() as Float32Array, Array.from(all, valueOf))).toBe(-1);
  });

  test('narrowing rounds to nearest, ties to even, also within a plan', async () => {
    const bitsOfFloat = (x: number) => new Uint32Array(Float32Array.of(x).buffer)[0];
    const cases = [0x7f7fffff, 0x7f800000].map((from) => [from, infinity]);
    cases.push([1, 0], [0x7f800001, nan], [0x7fc00000, nan], [0x7fffffff, nan]);
    for (let bits = 0; bits < infinity; bits++) {
      const tie = bitsOfFloat((magnitudeOf(bits) + magnitudeOf(bits + 1)) / 2);
      cases.push([bitsOfFloat(magnitudeOf(bits)), bits], [tie, bits + (bits % 2)]);
      cases.push([tie - 1, bits], [tie + 1, bits + 1]);
    }
    const signed = cases.concat(cases.map(([from, to]) => [from + 2 ** 31, to + 2 ** 15]));
    const roundTrip = tl.trace((x: tl.Tensor) => tl.cast(tl.cast(x, dtype), 'float32'));
    // The last few elements take another path.
    for (const some of [signed, signed.slice(0, 7), signed.slice(-15)]) {
      const bytes = new Uint8Array(Uint32Array.from(some, ([from]) => from).buffer);
      const x = tl.Tensor.fromBytes(bytes, { dtype: 'float32' });
      const wanted = some.map(([, to]) => to);
      expect(firstDifference(await bitsOf(tl.cast(x, dtype)), wanted)).toBe(-1);
      expect(firstDifference(roundTrip(x).data() as Float32Array, wanted.map(valueOf))).toBe(-1);
    }
  });
});
