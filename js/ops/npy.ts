// NumPy's .npy files, to and from tensors.

import type { DType } from '../base/dtype.js';
import { describeValue, invalidArgument, OpError } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import { countElements } from '../base/shape.js';
import { dataViewOf, viewBytes } from '../base/typed-arrays.js';
import { concatBytes } from '../proto/wire-fields.js';
import { tidy } from '../values/lifetime.js';
import { withDefaultGraph } from '../values/mode.js';
import { Tensor } from '../values/tensor.js';
import { tensor } from './creation.js';
import { transpose } from './layout.js';
import { cast } from './math-functions.js';

const MAGIC = '\x93NUMPY';
const VERSION_BYTES = 2;
const HEADER_ALIGNMENT = 64;

// By NumPy's kind and width in bytes.
const DTYPES = new Map<string, DType>(
  Object.entries({
    b1: 'bool',
    i1: 'int8',
    i2: 'int16',
    i4: 'int32',
    i8: 'int64',
    u1: 'uint8',
    u2: 'uint16',
    u4: 'uint32',
    u8: 'uint64',
    f2: 'float16',
    f4: 'float32',
    f8: 'float64',
    c8: 'complex64',
    c16: 'complex128',
  } as const),
);

const corrupt = (reason: string) => new OpError('DATA_LOSS', `Not a valid .npy file: ${reason}`);

const latin1 = (text: string) => Uint8Array.from(text, (character) => character.charCodeAt(0));

/** The header is a Python dictionary with three keys. */
function splitFile(file: Uint8Array) {
  if (!latin1(MAGIC).every((byte, at) => byte === file[at])) throw corrupt('it starts wrongly');
  const lengthAt = MAGIC.length + VERSION_BYTES;
  const isShort = file[MAGIC.length] === 1;
  const start = lengthAt + (isShort ? 2 : 4);
  const readLength = () => dataViewOf(file)[isShort ? 'getUint16' : 'getUint32'](lengthAt, true);
  const end = file.length < start ? Infinity : start + readLength();
  if (end > file.length) throw corrupt('its header is cut short');
  const header = new TextDecoder().decode(file.subarray(start, end));
  const descr = /'descr': *('[^']*'|\[)/.exec(header)?.[1];
  const order = /'fortran_order': *(True|False)/.exec(header)?.[1];
  const dims = /'shape': *\(([\d, L]*)\)/.exec(header)?.[1];
  if (!descr || !order || dims === undefined) throw corrupt('its header cannot be read');
  const shape = (dims.match(/\d+/g) ?? []).map(Number);
  return { descr, isFortran: order === 'True', shape, data: file.subarray(end) };
}

function parseDescr(descr: string) {
  const [, byteOrder, kind, count] = /^'([<>|=])([a-zA-Z])([1-9]\d*)'$/.exec(descr) ?? [];
  const dtype = kind === 'S' || kind === 'U' ? 'string' : DTYPES.get(kind + count);
  if (!dtype) {
    const what = descr === '[' ? 'records' : descr === "'|O'" ? 'Python objects' : descr;
    throw invalidArgument(`An array of ${what} cannot be a tensor`);
  }
  const itemBytes = Number(count) * (kind === 'U' ? 4 : 1);
  const wordBytes = { S: 1, U: 4, c: itemBytes / 2 }[kind] ?? itemBytes;
  return { dtype, kind, itemBytes, swappedBytes: byteOrder === '>' ? wordBytes : 1 };
}

function swapWords(data: Uint8Array, wordBytes: number): Uint8Array {
  if (wordBytes === 1) return data;
  // A word's width is a power of two.
  return Uint8Array.from(data, (_, at) => data[at ^ (wordBytes - 1)]);
}

function utf32ToUtf8(item: Uint8Array): Uint8Array {
  const view = dataViewOf(item);
  let text = '';
  for (let at = 0; at < item.length; at += 4) {
    const codePoint = view.getUint32(at, true);
    if (codePoint > 0x10ffff) throw corrupt('a string is not Unicode');
    text += String.fromCodePoint(codePoint);
  }
  return new TextEncoder().encode(text);
}

/** NumPy pads each string with zeros to the width of the longest. */
function splitStrings(data: Uint8Array, itemBytes: number, isUnicode: boolean): Uint8Array[] {
  return Array.from({ length: data.length / itemBytes }, (_, index) => {
    const item = data.subarray(index * itemBytes, (index + 1) * itemBytes);
    const bytes = isUnicode ? utf32ToUtf8(item) : item;
    return bytes.subarray(0, bytes.findLastIndex(Boolean) + 1);
  });
}

function readArray(file: Uint8Array): Tensor {
  const { descr, isFortran, shape, data } = splitFile(file);
  const { dtype, kind, itemBytes, swappedBytes } = parseDescr(descr);
  const expected = countElements(shape) * itemBytes;
  if (data.length !== expected) {
    throw corrupt(`shape [${shape}] needs ${expected} bytes, but there are ${data.length}`);
  }
  const words = swapWords(data, swappedBytes);
  const bytes = dtype === 'string' ? splitStrings(words, itemBytes, kind === 'U') : words;
  if (!isFortran) return Tensor.fromBytes(bytes, { dtype, shape });
  return transpose(Tensor.fromBytes(bytes, { dtype, shape: shape.toReversed() }));
}

function convert(value: Tensor, dtype = value.dtype): Tensor {
  if (value.dtype === dtype) return value;
  // Flat data would be taken for bytes, or for real and imaginary parts.
  const isFlat = !/string|complex/.test(value.dtype + dtype);
  return tensor(isFlat ? value.data() : value.array(), { dtype, shape: value.shape as number[] });
}

/**
 * The array of a `.npy` file, as `numpy.save` writes it. NumPy's defaults are 64 bits wide, so `dtype`
 * asks for another. A float type rounds, and a value that an integer type cannot hold is an error.
 *
 * @example
 * const file = await tl.io.encodeNpy(tl.tensor([1, 2], { dtype: 'int64' }));
 * tl.io.decodeNpy(file, { dtype: 'int32' }).array(); // [1, 2]
 */
export function decodeNpy(
  file: ArrayBuffer | ArrayBufferView,
  options: { dtype?: DType } = {},
): Tensor {
  const { dtype } = checkOptions('io.decodeNpy', options, 'dtype');
  const bytes = viewBytes(file);
  if (!bytes) {
    throw invalidArgument(`io.decodeNpy needs a file's bytes, but got ${describeValue(file)}`);
  }
  return withDefaultGraph(null, () => tidy(() => convert(readArray(bytes), dtype)));
}

async function elementsOf(value: Tensor): Promise<{ descr: string; data: Uint8Array }> {
  if (value.dtype === 'bfloat16') {
    using narrow = await value.toCpu();
    using wide = withDefaultGraph(null, () => cast(narrow, 'float32'));
    return await elementsOf(wide);
  }
  if (value.dtype !== 'string') {
    const [code] = [...DTYPES].find(([, dtype]) => dtype === value.dtype) ?? [];
    if (!code) throw invalidArgument(`NumPy has no dtype for ${value.dtype}`);
    const data = (await value.readBytes()) as Uint8Array;
    return { descr: (code.endsWith('1') ? '|' : '<') + code, data };
  }
  const strings = (await value.readBytes()) as Uint8Array[];
  const width = strings.reduce((widest, { length }) => Math.max(widest, length), 1);
  const data = new Uint8Array(strings.length * width);
  strings.forEach((item, index) => data.set(item, index * width));
  return { descr: `|S${width}`, data };
}

/**
 * A `.npy` file for `numpy.load`, from a tensor on any device. NumPy has no `bfloat16`, so that is
 * written as `float32`. Strings are written as bytes, and NumPy drops the zeros at the end of one.
 */
export async function encodeNpy(value: Tensor): Promise<Uint8Array> {
  if (!(value instanceof Tensor)) {
    throw invalidArgument(`io.encodeNpy needs a tensor, but got ${describeValue(value)}`);
  }
  const dims = value.shape?.join(', ') + (value.rank === 1 ? ',' : '');
  const { descr, data } = await elementsOf(value);
  const dictionary = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${dims}), }`;
  const prefix = latin1(`${MAGIC}\x01\x00\x00\x00`);
  const blocks = Math.ceil((prefix.length + dictionary.length + 1) / HEADER_ALIGNMENT);
  const header = `${dictionary.padEnd(blocks * HEADER_ALIGNMENT - prefix.length - 1)}\n`;
  dataViewOf(prefix).setUint16(MAGIC.length + VERSION_BYTES, header.length, true);
  return concatBytes([prefix, latin1(header), data]);
}
