// Floats by their bits. WGSL leaves open how a conversion rounds, and what becomes of subnormals,
// infinities and NaN.

export const FLOAT_BITS = `
fn fromHalfBits(half: u32) -> f32 {
  let size = half & 0x7fff;
  let rebiased = (size << 13) + select(0x38000000u, 0x70000000u, size >= 0x7c00);
  let subnormal = bitcast<u32>(f32(size) * 0x1p-24f);
  return bitcast<f32>(select(rebiased, subnormal, size < 0x400) | ((half & 0x8000) << 16));
}
// To the nearest, and ties to even.
fn toHalfBits(x: f32) -> u32 {
  let size = bitcast<u32>(x) & 0x7fffffff;
  let isSubnormal = size < 0x38800000;
  let wide = select(size - 0x38000000, (size & 0x7fffff) | 0x800000, isSubnormal);
  let shift = select(13, min(126 - (size >> 23), 25), isSubnormal);
  let rounded = (wide + (1u << (shift - 1)) - 1 + ((wide >> shift) & 1)) >> shift;
  return select(min(rounded, 0x7c00), 0x7e00, size > 0x7f800000) | ((bitcast<u32>(x) >> 16) & 0x8000);
}
`;
