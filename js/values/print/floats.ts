// Real and complex numbers as NumPy writes them, alone and as the aligned elements of an array.

import {
  FLOAT64,
  roundToFormat,
  shortestDecimal,
  type Decimal,
  type FloatFormat,
} from './digits.js';

const MAX_DECIMALS = 8;
const SMALLEST_POSITIONAL = 1e-4;
const WIDEST_POSITIONAL_RATIO = 1000;

/** What comes before the decimal point, after it, and after the `e`. */
interface Parts {
  whole: string;
  fraction: string;
  exponent?: number;
}

/** The length of the longest text. */
export function longest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, text.length), 0);
}

function signOf(value: number, plus = ''): string {
  return value < 0 || Object.is(value, -0) ? '-' : plus;
}

function nonFiniteText(value: number, plus = ''): string {
  return signOf(value, plus) + (Number.isNaN(value) ? 'nan' : 'inf');
}

function positional({ digits, exponent }: Decimal): Parts {
  if (exponent < 0) return { whole: '0', fraction: '0'.repeat(-exponent - 1) + digits };
  const point = exponent + 1;
  return { whole: digits.slice(0, point).padEnd(point, '0'), fraction: digits.slice(point) };
}

function scientific({ digits, exponent }: Decimal): Parts {
  return { whole: digits[0], fraction: digits.slice(1), exponent };
}

function exponentText(exponent: number | undefined, width = 2): string {
  if (exponent === undefined) return '';
  return `e${signOf(exponent, '+')}${String(Math.abs(exponent)).padStart(width, '0')}`;
}

function compactText({ whole, fraction, exponent }: Parts): string {
  return whole + (fraction && `.${fraction}`) + exponentText(exponent);
}

// With no decimal point if it is whole.
function bareScalar(value: number, format: FloatFormat, plus = ''): string {
  if (!Number.isFinite(value)) return nonFiniteText(value, plus);
  const magnitude = Math.abs(value);
  const limit = format === FLOAT64 ? 1e16 : 10 ** format.reliableDigits;
  const isPositional = magnitude === 0 || (magnitude >= SMALLEST_POSITIONAL && magnitude < limit);
  const layout = isPositional ? positional : scientific;
  return signOf(value, plus) + compactText(layout(shortestDecimal(magnitude, format)));
}

/** `1.0`, `0.1`, `1e-05`. */
export function formatFloatScalar(value: number, format: FloatFormat): string {
  return bareScalar(value, format).replace(/^-?\d+$/, '$&.0');
}

/** `(1+2.5j)`, or `2j` without a real part. */
export function formatComplexScalar(real: number, imaginary: number, format: FloatFormat): string {
  if (Object.is(real, 0)) return `${bareScalar(imaginary, format)}j`;
  return `(${bareScalar(real, format)}${bareScalar(imaginary, format, '+')}j)`;
}

/** As C's `%g`: NumPy does not know bfloat16, whose elements print themselves in this way. */
export function formatBFloat16(value: number): string {
  if (!Number.isFinite(value)) return nonFiniteText(value);
  const maxDigits = 6;
  const decimal = shortestDecimal(Math.abs(value), FLOAT64, { maxDigits });
  const layout = decimal.exponent >= -4 && decimal.exponent < maxDigits ? positional : scientific;
  return signOf(value) + compactText(layout(decimal));
}

// NumPy compares in the array's own precision.
function needsExponents(magnitudes: readonly number[], format: FloatFormat): boolean {
  const nonZero = magnitudes.filter((magnitude) => magnitude !== 0);
  if (nonZero.length === 0) return false;
  const largest = nonZero.reduce((a, b) => Math.max(a, b));
  const smallest = nonZero.reduce((a, b) => Math.min(a, b));
  return (
    largest >= 10 ** Math.min(MAX_DECIMALS, format.reliableDigits) ||
    smallest < roundToFormat(SMALLEST_POSITIONAL, format) ||
    roundToFormat(largest / smallest, format) > WIDEST_POSITIONAL_RATIO
  );
}

function columnParts(magnitudes: readonly number[], format: FloatFormat): Parts[] {
  if (!needsExponents(magnitudes, format)) {
    const limits = { maxDecimals: MAX_DECIMALS };
    return magnitudes.map((each) => positional(shortestDecimal(each, format, limits)));
  }
  // Every element gets as many true digits as the one that needs most.
  const maxDigits = MAX_DECIMALS + 1;
  const count = longest(
    magnitudes.map((each) => shortestDecimal(each, format, { maxDigits }).digits),
  );
  return magnitudes.map((each) => {
    const decimal = shortestDecimal(each, format, { minDigits: count, maxDigits: count });
    return scientific({ ...decimal, digits: decimal.digits.padEnd(count, '0') });
  });
}

/** Texts of one width and one notation, with their decimal points aligned. */
export function formatFloats(values: readonly number[], format: FloatFormat, plus = ''): string[] {
  const finite = values.filter(Number.isFinite);
  const parts = columnParts(finite.map(Math.abs), format);
  const fractionWidth = longest(parts.map(({ fraction }) => fraction));
  const exponentWidth = parts.some(({ exponent = 0 }) => Math.abs(exponent) >= 100) ? 3 : 2;

  let next = 0;
  const texts = values.map((value) => {
    if (!Number.isFinite(value)) return nonFiniteText(value, plus);
    const { whole, fraction, exponent } = parts[next++];
    const tail = fraction.padEnd(fractionWidth) + exponentText(exponent, exponentWidth);
    return `${signOf(value, plus)}${whole}.${tail}`;
  });
  const width = longest(texts);
  return texts.map((text) => text.padStart(width));
}

/** Both parts are aligned, each in a column of its own. */
export function formatComplexes(
  reals: readonly number[],
  imaginaries: readonly number[],
  format: FloatFormat,
): string[] {
  const tails = formatFloats(imaginaries, format, '+').map((text) => text.replace(/ *$/, 'j$&'));
  return formatFloats(reals, format).map((text, i) => text + tails[i]);
}
