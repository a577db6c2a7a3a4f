// Numbers and strings, spelled as Python's protobuf text format spells them.

const SHORT_ESCAPES: Record<string, string> = {
  '\t': '\\t',
  '\n': '\\n',
  '\r': '\\r',
  '"': '\\"',
  "'": "\\'",
  '\\': '\\\\',
};

function escapeByte(byte: number): string {
  const character = String.fromCharCode(byte);
  const printable = byte >= 0x20 && byte < 0x7f;
  return (
    SHORT_ESCAPES[character] ?? (printable ? character : `\\${byte.toString(8).padStart(3, '0')}`)
  );
}

const BYTE_ESCAPES = /* @__PURE__ */ Array.from({ length: 256 }, (_, byte) => escapeByte(byte));

/** A `bytes` field: ASCII, with octal escapes for the rest. */
export function quoteBytes(bytes: Uint8Array): string {
  // Weights run to megabytes, so fill a buffer instead of joining millions of strings.
  const ascii = new Uint8Array(bytes.length * 4);
  let length = 0;
  for (let i = 0; i < bytes.length; i++) {
    const escaped = BYTE_ESCAPES[bytes[i]];
    for (let j = 0; j < escaped.length; j++) ascii[length++] = escaped.charCodeAt(j);
  }
  return `"${new TextDecoder().decode(ascii.subarray(0, length))}"`;
}

/** A `string` field: characters beyond ASCII stay as they are. */
export function quoteString(text: string): string {
  const needsEscape = /[^ -~\u0080-\uffff]|["'\\]/g;
  return `"${text.replace(needsEscape, (character) => BYTE_ESCAPES[character.charCodeAt(0)])}"`;
}

/** A `double` field, as Python's `repr`. */
export function formatDouble(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const magnitude = Math.abs(value);
  if (magnitude < 1e-4 || magnitude >= 1e16) {
    return value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
  }
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

// `toPrecision` rounds a tie away from zero, where Python rounds it to even.
function roundToDigits(value: number, digits: number): number {
  const oneMore = value.toExponential(digits);
  const isTieAfterEven = /[02468]5e/.test(oneMore) && Number(oneMore) === value;
  return Number(isTieAfterEven ? oneMore.replace('5e', 'e') : value.toPrecision(digits));
}

/** A `float` field: the fewest digits, from six up, that read back as the same float32. */
export function formatFloat(value: number): string {
  const single = Math.fround(value);
  if (single === 0 || !Number.isFinite(single)) return formatDouble(single);
  for (let digits = 6; ; digits++) {
    const rounded = roundToDigits(single, digits);
    if (Math.fround(rounded) === single) return formatDouble(rounded);
  }
}
