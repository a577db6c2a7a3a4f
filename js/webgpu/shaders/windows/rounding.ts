// Arithmetic that rounds as the CPU's does, for coordinates whose last bit chooses a pixel.

import { HIDDEN_ZERO } from '../shader.js';

export const EXACT_ARITHMETIC = `
// No compiler can fuse or reorder across this.
fn settled(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) | ${HIDDEN_ZERO}); }
// For x >= 0. WGSL's round() takes a half to the even side.
fn roundHalfUp(x: f32) -> f32 { return floor(x) + f32(x - floor(x) >= 0.5); }
// For b >= 1. WGSL's quotient may be a few bits off, which the remainder in integers puts right.
fn quotient(a: f32, b: f32) -> f32 {
  let bits = bitcast<vec2u>(vec2f(a, b));
  let exponents = vec2i((bits >> vec2u(23)) & vec2u(255));
  if (exponents.x == 0 || exponents.x == 255) { return a; }
  let divisor = i32(bits.y & 0x7fffff) | 0x800000;
  var dividend = i32(bits.x & 0x7fffff) | 0x800000;
  let shift = u32(dividend < divisor);
  dividend <<= shift;
  let guess = i32(f32(dividend) / f32(divisor) * 0x1p23f) - 8;
  let remainder = bitcast<i32>((u32(dividend) << 23) - u32(guess) * u32(divisor));
  let size = f32(guess + (remainder + divisor / 2) / divisor) * 0x1p-23f;
  return ldexp(select(size, -size, a < 0), exponents.x - exponents.y - i32(shift));
}`;
