// An int64 is two words, the low one first.

export const INT64_FUNCTIONS = `
fn highProduct(a: u32, b: u32) -> u32 {
  let x = vec2u(a & 0xffff, a >> 16);
  let y = vec2u(b & 0xffff, b >> 16);
  let middle = x.y * y.x + ((x.x * y.x) >> 16);
  return x.y * y.y + (middle >> 16) + ((x.x * y.y + (middle & 0xffff)) >> 16);
}
fn addInt64(a: vec2u, b: vec2u) -> vec2u { return a + b + vec2u(0, u32(a.x + b.x < a.x)); }
fn negateInt64(a: vec2u) -> vec2u { return addInt64(~a, vec2u(1, 0)); }
fn multiplyInt64(a: vec2u, b: vec2u) -> vec2u {
  return vec2u(a.x * b.x, highProduct(a.x, b.x) + a.x * b.y + a.y * b.x);
}
fn isLessInt64(a: vec2u, b: vec2u) -> bool { return select(i32(a.y) < i32(b.y), a.x < b.x, a.y == b.y); }
fn absoluteInt64(a: vec2u) -> vec2u { return select(a, negateInt64(a), i32(a.y) < 0); }
// By a positive number, a bit at a time.
fn floorDivideInt64(a: vec2u, b: vec2u) -> vec2u {
  let flip = vec2u(select(0u, ~0u, i32(a.y) < 0));
  var bits = a ^ flip;
  var rest = vec2u();
  for (var i = 0; i < 64; i++) {
    rest = addInt64(rest, rest) | vec2u(bits.y >> 31, 0);
    let less = addInt64(rest, negateInt64(b));
    let fits = i32(less.y) >= 0;
    rest = select(rest, less, fits);
    bits = addInt64(bits, bits) | vec2u(u32(fits), 0);
  }
  return bits ^ flip;
}
// What does not fit gives the lowest int64, as on the CPU.
fn truncateToInt64(x: f32) -> vec2u {
  if (!isSmallerThan(x, 0x1p63f)) { return vec2u(0, 0x80000000); }
  let high = floor(magnitudeOf(x) * 0x1p-32f);
  let size = vec2u(u32(magnitudeOf(x) - high * 0x1p32f), u32(high));
  return select(size, negateInt64(size), isNegative(x));
}
fn floatOfInt64(a: vec2u) -> f32 {
  let size = absoluteInt64(a);
  if (all(size == vec2u())) { return 0; }
  let wide = select(size, vec2u(0, size.x), size.y == 0);
  let shift = countLeadingZeros(wide.y);
  let top = (wide.y << shift) | ((wide.x >> 1) >> (31 - shift));
  // The last bit stands for all that are lower, so that the number is rounded once.
  let mantissa = shiftRoundingToEven((top >> 1) | u32(((top & 1) | (wide.x << shift)) != 0), 7);
  return fromBits((((select(189u, 157u, size.y == 0) - shift) << 23) + mantissa) | (a.y & 0x80000000));
}
`;
