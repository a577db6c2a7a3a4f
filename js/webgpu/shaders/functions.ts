// Functions whose WGSL built-ins are missing, or too loosely specified to give TensorFlow's answers.

export const MATH_HELPERS = `
fn expm1(x: f32) -> f32 {
  let series = x + x * x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24 + x * (1.0 / 120 + x / 720))));
  return select(exp(x) - 1, series, abs(x) < 0.25);
}
fn logarithm(x: f32) -> f32 {
  if (x == 0) { return -infinity(); }
  return select(select(log(x), x, magnitudeBits(x) >= 0x7f800000), nan(), x < 0);
}
fn log1p(x: f32) -> f32 {
  let z = x / (2 + x);
  let w = z * z;
  let series = 2 * z * (1 + w * (1.0 / 3 + w * (1.0 / 5 + w * (1.0 / 7 + w / 9))));
  return select(logarithm(1 + x), series, abs(x) < 0.4);
}
fn root(x: f32) -> f32 { return select(sqrt(x), nan(), x < 0); }
fn sigmoid(x: f32) -> f32 {
  let e = exp(-abs(x));
  return select(e, 1, x >= 0) / (1 + e);
}
fn hyperbolicTangent(x: f32) -> f32 {
  let e = expm1(-2 * abs(x));
  return select(-e, e, x < 0) / (e + 2);
}
fn power(x: f32, y: f32) -> f32 {
  if (y == 0 || x == 1) { return 1; }
  if (y == 2) { return x * x; }
  let isOdd = abs(y % 2) == 1;
  let size = select(pow(abs(x), y), select(0, infinity(), y < 0), x == 0);
  return select(select(size, -size, isOdd && x < 0), nan(), x < 0 && y != floor(y));
}
// The sine of |x| plus some quarter turns. Whole turns are dropped in fixed point, by the bits of
// 1 / 2π, so the result is accurate for any x.
fn shiftedSine(x: f32, quarters: u32) -> f32 {
  let bits = magnitudeBits(x);
  if (bits >= 0x7f800000) { return nan(); }
  var r = abs(x);
  var quadrant = quarters;
  if (r > 0.78) {
    var table = array<u32, 7>(0, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410);
    let start = (bits >> 23) - 118;
    let at = start / 32;
    let window = (vec2u(table[at], table[at + 1]) << vec2u(start % 32)) |
        ((vec2u(table[at + 1], table[at + 2]) >> vec2u(1)) >> vec2u(31 - start % 32));
    let mantissa = (bits & 0x7fffff) | 0x800000;
    let turn = mantissa * window.x + u32(f32(mantissa) * f32(window.y) * 0x1p-32f);
    quadrant += (turn + 0x20000000) >> 30;
    r = f32(bitcast<i32>(turn << 2)) * (1.5707963268 * 0x1p-32f);
  }
  let w = r * r;
  let sine = r * (1 - w * (1.0 / 6 - w * (1.0 / 120 - w * (1.0 / 5040 - w / 362880))));
  let cosine = 1 - w * (1.0 / 2 - w * (1.0 / 24 - w * (1.0 / 720 - w / 40320)));
  return select(sine, cosine, (quadrant & 1) != 0) * select(1.0, -1.0, (quadrant & 2) != 0);
}
// What does not fit gives the lowest int64, as on the CPU.
fn truncateToInt64(x: f32) -> vec2u {
  if (magnitudeBits(x) >= 0x5f000000) { return vec2u(0, 0x80000000); }
  let high = floor(abs(x) * 0x1p-32f);
  let size = vec2u(u32(abs(x) - high * 0x1p32f), u32(high));
  return select(size, vec2u(0 - size.x, ~size.y + u32(size.x == 0)), x < 0);
}
// Abramowitz and Stegun's formula 7.1.26, and the Taylor series where that loses digits.
fn erf(x: f32) -> f32 {
  let w = x * x;
  if (w < 0.25) {
    return 1.1283791671 * x * (1 - w * (1.0 / 3 - w * (1.0 / 10 - w * (1.0 / 42 - w * (1.0 / 216 - w / 1320)))));
  }
  let t = 1 / (1 + 0.3275911 * abs(x));
  let tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return select(1.0, -1.0, x < 0) * (1 - tail * exp(-w));
}
// The CPU's series, in src/compute/vector_math.h. exp() would magnify the rounding error of x², and
// may itself be off by more the larger its argument, so it gets only what a power of 2 leaves over.
fn erfc(x: f32) -> f32 {
  if (isNan(x)) { return x; }
  let a = fromBits(min(magnitudeBits(x), bitcast<u32>(10.1f)));
  let t = 2 / (2 + a);
  let series = 0.282086223 + t * (0.282378763 + t * (0.243078813 + t * (0.202785179 + t * (-0.0268571433 +
      t * (0.27840206 + t * (-0.487491727 + t * (0.284715533 - t * 0.0590976961)))))));
  let high = fromBits(bitcast<u32>(a) & 0xfffff000);
  let halvings = round(a * a * 1.442695041);
  let rest = (halvings * 0.693359375 - high * high) - (halvings * 2.12194440e-4 + (a - high) * (a + high));
  let tail = select(ldexp(t * series * exp(rest), -i32(halvings)), 0, halvings > 126);
  return select(tail, 2 - tail, x < 0);
}`;
