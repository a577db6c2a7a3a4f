// The shortest decimal digits that identify a binary float of any width. JavaScript's own
// conversions know only doubles, and round ties away from zero where NumPy rounds them to even.

/** An IEEE binary format. */
export interface FloatFormat {
  /** Bits of the significand, the implied one included. */
  readonly precision: number;
  /** The smallest subnormal is 2 to this power. */
  readonly minExponent: number;
  /** Decimal digits that always survive a round trip through the format. */
  readonly reliableDigits: number;
}

export const FLOAT16: FloatFormat = { precision: 11, minExponent: -24, reliableDigits: 3 };
export const FLOAT32: FloatFormat = { precision: 24, minExponent: -149, reliableDigits: 6 };
export const FLOAT64: FloatFormat = { precision: 53, minExponent: -1074, reliableDigits: 15 };

/** A magnitude as d.ddd × 10^exponent, without trailing zeros. */
export interface Decimal {
  readonly digits: string;
  readonly exponent: number;
}

/** Bounds on how many digits are produced. */
export interface DigitLimits {
  /** Significant digits to produce even if fewer would identify the value. */
  readonly minDigits?: number;
  readonly maxDigits?: number;
  /** Digits after the decimal point. */
  readonly maxDecimals?: number;
}

// The power of two by which neighbouring values differ at this magnitude.
function spacingExponent(magnitude: number, format: FloatFormat): number {
  let leadingBit = Math.floor(Math.log2(magnitude));
  if (2 ** leadingBit > magnitude) leadingBit--;
  return Math.max(leadingBit - format.precision + 1, format.minExponent);
}

/** The nearest value with the format's precision, for a positive `magnitude`. Ties go to even. */
export function roundToFormat(magnitude: number, format: FloatFormat): number {
  if (magnitude === Infinity) return magnitude;
  const spacing = 2 ** spacingExponent(magnitude, format);
  const steps = magnitude / spacing;
  return (steps % 2 === 0.5 ? Math.floor(steps) : Math.round(steps)) * spacing;
}

// A value as a whole number of 10^-scale, with the distances within which a decimal reads back as it.
function exactInterval(magnitude: number, format: FloatFormat) {
  const exponent = spacingExponent(magnitude, format);
  const significand = magnitude / 2 ** exponent;
  const scale = Math.max(2 - exponent, 0);
  const quarterStep = scale > 0 ? 5n ** BigInt(scale) : 1n << BigInt(exponent - 2);
  const startsBinade = significand === 2 ** (format.precision - 1) && exponent > format.minExponent;
  // A decimal exactly halfway reads back as the neighbour whose significand is even.
  const inclusive = significand % 2 === 0 ? 1n : 0n;
  return {
    scale,
    value: BigInt(significand) * 4n * quarterStep,
    below: (startsBinade ? 1n : 2n) * quarterStep + inclusive,
    above: 2n * quarterStep + inclusive,
  };
}

/** The fewest digits, within the limits, that tell a finite `magnitude` from its neighbours. */
export function shortestDecimal(
  magnitude: number,
  format: FloatFormat,
  { minDigits = 1, maxDigits = Infinity, maxDecimals = Infinity }: DigitLimits = {},
): Decimal {
  if (magnitude === 0) return { digits: '0', exponent: 0 };
  const { scale, value, below, above } = exactInterval(magnitude, format);
  const length = String(value).length;
  for (let count = 1; ; count++) {
    const dropped = length - count;
    const unit = 10n ** BigInt(dropped);
    const rest = value % unit;
    const downFits = rest < below;
    const upFits = unit - rest < above;
    const isLast = dropped === 0 || count >= maxDigits || scale - dropped >= maxDecimals;
    if (!isLast && (count < minDigits || !(downFits || upFits))) continue;

    const kept = value / unit;
    const upIsNearer = 2n * rest > unit || (2n * rest === unit && kept % 2n === 1n);
    const goesUp = downFits === upFits ? upIsNearer : upFits;
    const digits = String(goesUp ? kept + 1n : kept);
    return { digits: digits.replace(/0+$/, ''), exponent: digits.length - 1 + dropped - scale };
  }
}
