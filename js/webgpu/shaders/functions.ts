// Functions whose WGSL built-ins are missing, or too loosely specified to give TensorFlow's answers.
// A built-in's result is used only where its arguments and that result are ordinary numbers.

const QUOTIENTS = `
// Within 2.5 units of the last place, if all three are normal and b is below 2^126.
fn roughQuotient(a: f32, b: f32) -> f32 { return a / b; }
// Rounded as on the CPU, by the exact remainder. Otherwise 49 / 49 could be less than 1.
fn quotientOf(a: f32, b: f32) -> f32 {
  let negative = signBit(a) ^ signBit(b);
  var top = i32(mantissaBits(a));
  var bottom = i32(mantissaBits(b));
  var exponent = i32(magnitudeBits(a) >> 23) - i32(magnitudeBits(b) >> 23);
  if (!(isPositiveNormal(magnitudeOf(a)) & isPositiveNormal(magnitudeOf(b)))) {
    if (isSpecial(a) | isSpecial(b)) {
      if (!areNumbers(a, b) | (magnitudeBits(a) == magnitudeBits(b))) { return nan(); }
      return fromBits(select(0u, 0x7f800000u, magnitudeBits(a) > magnitudeBits(b)) | negative);
    }
    top = i32(mantissaBits(fractionOf(a)));
    bottom = i32(mantissaBits(fractionOf(b)));
    exponent = exponentOf(a) - exponentOf(b);
  }
  if (top < bottom) { top *= 2; exponent--; }
  let inverse = roughQuotient(1, f32(bottom));
  var mantissa = i32(f32(top) * inverse * 0x1p23f);
  mantissa += i32(round(f32((top << 23) - mantissa * bottom) * inverse));
  let twice = 2 * ((top << 23) - mantissa * bottom);
  mantissa += i32(twice > bottom) - i32(twice < -bottom);
  let bits = u32(0x3f000000 + mantissa) | negative;
  if (abs(exponent) < 127) { return fromBits(bits + (u32(exponent) << 23)); }
  return timesPowerOfTwo(fromBits(bits), exponent);
}
// Exact, by long division. It has the sign of a, or if the quotient is rounded down, that of b.
fn remainderOf(a: f32, b: f32, roundsDown: bool) -> f32 {
  if (!isFinite(a) | isNan(b) | isZero(b)) { return nan(); }
  let wraps = roundsDown & (signBit(a) != signBit(b)) & !isZero(a);
  if (magnitudeBits(a) < magnitudeBits(b)) { return select(a, a + b, wraps); }
  let divisor = mantissaBits(fractionOf(b));
  var rest = mantissaBits(fractionOf(a)) % divisor;
  for (var left = exponentOf(a) - exponentOf(b); left > 0; left -= 8) {
    rest = (rest << u32(min(left, 8))) % divisor;
  }
  if (rest == 0) { return withSignOf(0, a); }
  return withSignOf(timesPowerOfTwo(f32(select(rest, divisor - rest, wraps)), exponentOf(b) - 23), select(a, b, wraps));
}
fn roundedDown(x: f32) -> f32 { return select(asWhole(x, floor(x)), -1, isNegative(x) & isSmallerThan(x, 1)); }
fn truncated(x: f32) -> f32 { return asWhole(x, trunc(x)); }
`;

const POWERS = `
fn isPositiveNormal(x: f32) -> bool { return bitcast<u32>(x) - 0x800000 < 0x7f000000; }
// The bits of a subnormal are the number times 2^149.
fn squareRoot(x: f32) -> f32 {
  if (isPositiveNormal(x)) { return sqrt(x); }
  if (isNegative(x)) { return nan(); }
  return select(sqrt(f32(2 * bitcast<u32>(x))) * 0x1p-75f, x, isSpecial(x));
}
fn inverseRoot(x: f32) -> f32 {
  if (isPositiveNormal(x)) { return inverseSqrt(x); }
  if (isNegative(x) | isNan(x)) { return nan(); }
  if (isSpecial(x)) { return fromBits(bitcast<u32>(x) ^ 0x7f800000); }
  return inverseSqrt(f32(2 * bitcast<u32>(x))) * 0x1p75f;
}
// exp(-|x|), or 0 where that is nearly subnormal.
fn decayBy(x: f32) -> f32 { return keepingNan(x, select(0, exp(-magnitudeOf(x)), isSmallerThan(x, 87.3))); }
fn exponential(x: f32) -> f32 {
  if (isSmallerThan(x, 87.3)) { return exp(x); }
  if (!isSmallerThan(x, 105)) { return keepingNan(x, select(infinity(), 0, isNegative(x))); }
  // 88.7228 is 128 ln 2.
  let rest = opaque(x - withSignOf(88.71875, x)) - withSignOf(0.00408911167, x);
  return timesPowerOfTwo(exp(rest), select(128, -128, isNegative(x)));
}
fn expm1(x: f32) -> f32 {
  let series = x * (1 + x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720))))));
  return select(exponential(x) - 1, series, isSmallerThan(x, 0.25));
}
// ln(1 + x), from -0.3 to 0.42. The built-in has only an absolute accuracy there.
fn logSeries(x: f32) -> f32 {
  let z = roughQuotient(x, 2 + x);
  let w = z * z;
  return 2 * z * (1 + w * (1.0 / 3 + w * (1.0 / 5 + w * (1.0 / 7 + w * (1.0 / 9)))));
}
// n and r, where |x| is 2^n e^r.
fn logParts(x: f32) -> vec2f {
  let isHigh = fractionOf(x) > 1.4142135;
  let near = fractionOf(x) * select(1, 0.5, isHigh);
  return vec2f(f32(exponentOf(x) + i32(isHigh)), logSeries(opaque(near - 1)));
}
fn logarithm(x: f32) -> f32 {
  if (isZero(x)) { return negated(infinity()); }
  if (isNegative(x) | !isFinite(x)) { return select(nan(), x, isPositive(x)); }
  let parts = logParts(x);
  return parts.x * 0.69314718056 + parts.y;
}
fn log1p(x: f32) -> f32 {
  if (isSmallerThan(x, 0.3)) { return select(logSeries(x), x, isSmallerThan(x, 0x1p-30f)); }
  return logarithm(opaque(1 + x));
}
fn powerOfMagnitude(x: f32, y: f32) -> f32 {
  let limit = select(0, infinity(), isSmallerThan(x, 1) != isPositive(y));
  if (magnitudeBits(x) == 0x3f800000) { return 1; }
  if (isSpecial(x) | !isSmallerThan(y, 0x1p40f)) { return limit; }
  // The product of the exponent and the upper half of y is exact.
  let parts = logParts(x);
  let upper = fromBits(bitcast<u32>(y) & 0xfffff000);
  let exact = opaque(upper * parts.x);
  let rest = opaque(opaque(y - upper) * parts.x + y * parts.y * 1.44269504089);
  let doublings = round(exact + rest);
  if (!isSmallerThan(doublings, 200)) { return limit; }
  return timesPowerOfTwo(exp2(opaque(exact - doublings) + rest), i32(doublings));
}
fn powerOf(x: f32, y: f32) -> f32 {
  if (isZero(y) | (bitcast<u32>(x) == 0x3f800000)) { return 1; }
  if (!areNumbers(x, y)) { return nan(); }
  let isWhole = bitcast<u32>(truncated(y)) == bitcast<u32>(y);
  if (isWhole & isPositive(y) & isSmallerThan(y, 17)) {
    var product = x;
    for (var factors = u32(y); factors > 1; factors--) { product *= x; }
    return product;
  }
  if (isNegative(x) & isFinite(x) & !isWhole) { return nan(); }
  let isOdd = isWhole && isSmallerThan(y, 0x1p24f) && (i32(y) & 1) != 0;
  return withSignOf(powerOfMagnitude(x, y), select(1, x, isOdd));
}
`;

const SIGMOIDS = `
fn sigmoid(x: f32) -> f32 {
  let e = decayBy(x);
  return keepingNan(x, roughQuotient(select(1, e, isNegative(x)), 1 + e));
}
fn hyperbolicTangent(x: f32) -> f32 {
  let w = x * x;
  let series = x * (1 - w * (1.0 / 3 - w * (2.0 / 15 - w * (17.0 / 315 - w * (62.0 / 2835)))));
  let e = decayBy(2 * x);
  let far = select(1, roughQuotient(1 - e, 1 + e), isSmallerThan(x, 9));
  return keepingNan(x, withSignOf(select(far, series, isSmallerThan(x, 0.3)), x));
}
// Abramowitz and Stegun's formula 7.1.26, and the Taylor series where that loses digits.
fn erf(x: f32) -> f32 {
  let a = fromBits(min(magnitudeBits(x), bitcast<u32>(6f)));
  let w = a * a;
  let series = 1.1283791671 * a * (1 - w * (1.0 / 3 - w * (1.0 / 10 - w * (1.0 / 42 - w * (1.0 / 216 - w * (1.0 / 1320))))));
  let t = roughQuotient(1, 1 + 0.3275911 * a);
  let tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return keepingNan(x, withSignOf(select(1 - tail * exp(-w), series, w < 0.25), x));
}
// The CPU's series, in src/compute/vector_math.h. exp() would magnify the rounding error of x², and
// may itself be off by more the larger its argument, so it gets only what a power of 2 leaves over.
fn erfc(x: f32) -> f32 {
  let a = fromBits(min(magnitudeBits(x), bitcast<u32>(10.1f)));
  let t = roughQuotient(2, 2 + a);
  let series = 0.282086223 + t * (0.282378763 + t * (0.243078813 + t * (0.202785179 + t * (-0.0268571433 +
      t * (0.27840206 + t * (-0.487491727 + t * (0.284715533 - t * 0.0590976961)))))));
  let high = fromBits(bitcast<u32>(a) & 0xfffff000);
  let halvings = round(a * a * 1.442695041);
  let rest = opaque(halvings * 0.693359375 - high * high) - (halvings * 2.12194440e-4 + opaque(a - high) * (a + high));
  let tail = select(t * series * exp(rest) * fromBits(u32(127 - i32(halvings)) << 23), 0, halvings > 126);
  return keepingNan(x, select(tail, 2 - tail, isNegative(x)));
}
`;

const TRIGONOMETRY = `
// The sine and cosine. Whole turns are dropped in fixed point, by the bits of 1 / 2π, so they are
// accurate for any x.
fn sineAndCosine(x: f32) -> vec2f {
  if (!isFinite(x)) { return vec2f(nan()); }
  var r = magnitudeOf(x);
  var quadrant = 0u;
  if (r > 0.78) {
    var table = array<u32, 8>(0, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea);
    let start = (magnitudeBits(x) >> 23) - 118;
    let at = start / 32;
    let window = (vec3u(table[at], table[at + 1], table[at + 2]) << vec3u(start % 32)) |
        ((vec3u(table[at + 1], table[at + 2], table[at + 3]) >> vec3u(1)) >> vec3u(31 - start % 32));
    let mantissa = mantissaBits(x);
    let turn = addInt64(vec2u(mantissa * window.y, mantissa * window.x + highProduct(mantissa, window.y)),
                        vec2u(highProduct(mantissa, window.z), 0));
    quadrant = (turn.y + 0x20000000) >> 30;
    r = (f32(i32(turn.y << 2) >> 2) + f32(turn.x) * 0x1p-32f) * (6.28318530718 * 0x1p-32f);
  }
  let w = r * r;
  let sine = r * (1 - w * (1.0 / 6 - w * (1.0 / 120 - w * (1.0 / 5040 - w * (1.0 / 362880)))));
  let cosine = 1 - w * (1.0 / 2 - w * (1.0 / 24 - w * (1.0 / 720 - w * (1.0 / 40320))));
  let sizes = select(vec2f(sine, cosine), vec2f(cosine, sine), (quadrant & 1) != 0);
  let signs = (vec2u(quadrant, quadrant + 1) & vec2u(2)) << vec2u(30);
  return bitcast<vec2f>(bitcast<vec2u>(sizes) ^ signs ^ vec2u(signBit(x), 0));
}
fn tangentOf(x: f32) -> f32 {
  let both = sineAndCosine(x);
  return quotientOf(both.x, both.y);
}
fn angleOf(y: f32, x: f32) -> f32 {
  if (!areNumbers(x, y)) { return nan(); }
  let low = min(magnitudeBits(x), magnitudeBits(y));
  let high = max(magnitudeBits(x), magnitudeBits(y));
  let slope = select(quotientOf(fromBits(low), fromBits(high)), f32(low != 0), low == high);
  let isSteep = slope > 0.41421356;
  let z = select(slope, roughQuotient(slope - 1, slope + 1), isSteep);
  let w = z * z;
  var angle = select(0, 0.78539816340, isSteep) + z * (1 - w * (1.0 / 3 - w * (1.0 / 5 - w * (1.0 / 7 -
      w * (1.0 / 9 - w * (1.0 / 11 - w * (1.0 / 13 - w * (1.0 / 15))))))));
  if (magnitudeBits(x) < high) { angle = 1.57079632679 - angle; }
  return withSignOf(select(angle, 3.14159265359 - angle, signBit(x) != 0), y);
}
fn otherLeg(x: f32) -> f32 { return squareRoot(opaque(1 - x) * opaque(1 + x)); }
// exp(|x|) / 2, which may fit where exp(|x|) does not.
fn halfGrowth(x: f32) -> f32 {
  let root = exponential(0.5 * magnitudeOf(x));
  return opaque(0.5 * root) * root;
}
fn hyperbolicSine(x: f32) -> f32 {
  let w = x * x;
  let series = x * (1 + w * (1.0 / 6 + w * (1.0 / 120 + w * (1.0 / 5040 + w * (1.0 / 362880)))));
  return withSignOf(select(halfGrowth(x) - 0.5 * decayBy(x), series, isSmallerThan(x, 1)), x);
}
fn areaSine(x: f32) -> f32 {
  let a = magnitudeOf(x);
  if (!isSmallerThan(x, 4096)) { return withSignOf(logarithm(a) + 0.69314718056, x); }
  return withSignOf(log1p(a + a * roughQuotient(a, 1 + sqrt(1 + a * a))), x);
}
fn areaCosine(x: f32) -> f32 {
  if (isLess(x, 1)) { return nan(); }
  if (!isSmallerThan(x, 4096)) { return logarithm(x) + 0.69314718056; }
  let over = opaque(x - 1);
  return log1p(over + squareRoot(over * (over + 2)));
}
fn areaTangent(x: f32) -> f32 {
  let a = magnitudeOf(x);
  return withSignOf(0.5 * log1p(quotientOf(2 * a, opaque(1 - a))), x);
}
`;

export const MATH_FUNCTIONS = [QUOTIENTS, POWERS, SIGMOIDS, TRIGONOMETRY];
