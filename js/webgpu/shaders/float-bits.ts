// Floats by their bits. WGSL lets a compiler assume that there is no infinity or NaN, and leaves open
// how a conversion rounds. Of such values we ask the hardware only to add, subtract and multiply
// them, and to compare infinities.

export const FLOAT_BITS = `
fn fromBits(bits: u32) -> f32 { return bitcast<f32>(bits); }
// As if it had been through memory: nothing is reordered across it, or assumed about it.
fn opaque(x: f32) -> f32 { return fromBits(bitcast<u32>(x) ^ hiddenZero()); }
fn infinity() -> f32 { return fromBits(0x7f800000 | hiddenZero()); }
fn nan() -> f32 { return fromBits(0x7fc00000 | hiddenZero()); }
fn magnitudeBits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffff; }
fn signBit(x: f32) -> u32 { return bitcast<u32>(x) & 0x80000000; }
fn mantissaBits(x: f32) -> u32 { return (bitcast<u32>(x) & 0x7fffff) | 0x800000; }
fn magnitudeOf(x: f32) -> f32 { return fromBits(magnitudeBits(x)); }
fn negated(x: f32) -> f32 { return fromBits(bitcast<u32>(x) ^ 0x80000000); }
fn withSignOf(size: f32, x: f32) -> f32 { return fromBits(magnitudeBits(size) | signBit(x)); }
fn isNan(x: f32) -> bool { return magnitudeBits(x) > 0x7f800000; }
fn isInfinite(x: f32) -> bool { return magnitudeBits(x) == 0x7f800000; }
fn isFinite(x: f32) -> bool { return magnitudeBits(x) < 0x7f800000; }
fn isZero(x: f32) -> bool { return magnitudeBits(x) == 0; }
fn isPositive(x: f32) -> bool { return bitcast<u32>(x) - 1 < 0x7f800000; }
fn isNegative(x: f32) -> bool { return bitcast<u32>(x) - 0x80000001 < 0x7f800000; }
// Whether it is zero, infinite or NaN.
fn isSpecial(x: f32) -> bool { return magnitudeBits(x) - 1 >= 0x7f7fffff; }
fn isSmallerThan(x: f32, limit: f32) -> bool { return magnitudeBits(x) < bitcast<u32>(limit); }
fn areNumbers(a: f32, b: f32) -> bool { return max(magnitudeBits(a), magnitudeBits(b)) <= 0x7f800000; }
fn keepingNan(x: f32, result: f32) -> f32 { return select(result, x, isNan(x)); }
// Integers in the order of the numbers. The two zeros are one.
fn ordinalOf(x: f32) -> i32 { return select(i32(magnitudeBits(x)), -i32(magnitudeBits(x)), signBit(x) != 0); }
fn isLess(a: f32, b: f32) -> bool { return areNumbers(a, b) & (ordinalOf(a) < ordinalOf(b)); }
fn larger(a: f32, b: f32) -> f32 { return select(a, b, isNan(b) | (!isNan(a) & (a < b))); }
fn smaller(a: f32, b: f32) -> f32 { return select(a, b, isNan(b) | (!isNan(a) & (b < a))); }
fn rectified(x: f32) -> f32 { return select(x, 0, bitcast<u32>(x) - 0x80000000 <= 0x7f800000); }
// Given what a built-in rounded x to.
fn asWhole(x: f32, whole: f32) -> f32 { return select(x, withSignOf(whole, x), isSmallerThan(x, 0x1p23f)); }
// For an x that is not special, |x| is fractionOf(x), which is in [1, 2), times 2 to the exponentOf(x).
fn missingBits(x: f32) -> u32 { return max(countLeadingZeros(magnitudeBits(x)), 8) - 8; }
fn fractionOf(x: f32) -> f32 { return fromBits(((magnitudeBits(x) << missingBits(x)) & 0x7fffff) | 0x3f800000); }
fn exponentOf(x: f32) -> i32 { return i32(max(magnitudeBits(x) >> 23, 1)) - i32(missingBits(x)) - 127; }
fn shiftRoundingToEven(bits: u32, shift: u32) -> u32 {
  return (bits + (1u << (shift - 1)) - 1 + ((bits >> shift) & 1)) >> shift;
}
// For a normal x. The result need not be.
fn timesPowerOfTwo(x: f32, n: i32) -> f32 {
  let field = i32(magnitudeBits(x) >> 23) + n;
  let subnormal = shiftRoundingToEven(mantissaBits(x), u32(clamp(1 - field, 1, 25)));
  let size = select(subnormal, bitcast<u32>(x) + (u32(n) << 23), field > 0) & 0x7fffffff;
  return fromBits(select(size, 0x7f800000, field > 254) | signBit(x));
}
fn fromHalfBits(half: u32) -> f32 {
  let size = half & 0x7fff;
  let rebiased = (size << 13) + select(0x38000000u, 0x70000000u, size >= 0x7c00);
  let subnormal = bitcast<u32>(f32(size) * 0x1p-24f);
  return fromBits(select(rebiased, subnormal, size < 0x400) | ((half & 0x8000) << 16));
}
fn toHalfBits(x: f32) -> u32 {
  let size = magnitudeBits(x);
  let isSubnormal = size < 0x38800000;
  let rounded = shiftRoundingToEven(select(size - 0x38000000, mantissaBits(x), isSubnormal),
                                    select(13, min(126 - (size >> 23), 25), isSubnormal));
  return select(min(rounded, 0x7c00), 0x7e00, isNan(x)) | (signBit(x) >> 16);
}
`;
