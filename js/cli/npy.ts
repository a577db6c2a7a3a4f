// NumPy's .npy files, to and from tensors.

import { invalidArgument } from '../base/errors.js';
import { cast, OpError, Tensor, transpose, type DType } from '../index.js';
import { countElements } from '../base/shape.js';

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

/** The header is a Python dictionary with three keys. */
function splitFile(file: Buffer) {
  if (file.toString('latin1', 0, MAGIC.length) !== MAGIC) throw corrupt('it starts wrongly');
  const lengthAt = MAGIC.length + VERSION_BYTES;
  const start = lengthAt + (file[MAGIC.length] === 1 ? 2 : 4);
  const end = file.length < start ? Infinity : start + file.readUIntLE(lengthAt, start - lengthAt);
  if (end > file.length) throw corrupt('its header is cut short');
  const header = file.toString('latin1', start, end);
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

function utf32ToUtf8(item: Buffer): Buffer {
  let text = '';
  for (let at = 0; at < item.length; at += 4) {
    const codePoint = item.readUInt32LE(at);
    if (codePoint > 0x10ffff) throw corrupt('a string is not Unicode');
    text += String.fromCodePoint(codePoint);
  }
  return Buffer.from(text);
}

/** NumPy pads each string with zeros to the width of the longest. */
function splitStrings(data: Buffer, itemBytes: number, isUnicode: boolean): Buffer[] {
  return Array.from({ length: data.length / itemBytes }, (_, index) => {
    const item = data.subarray(index * itemBytes, (index + 1) * itemBytes);
    const bytes = isUnicode ? utf32ToUtf8(item) : item;
    return bytes.subarray(0, bytes.findLastIndex(Boolean) + 1);
  });
}

/** May change `file`. */
export function decodeNpy(file: Buffer): Tensor {
  const { descr, isFortran, shape, data } = splitFile(file);
  const { dtype, kind, itemBytes, swappedBytes } = parseDescr(descr);
  const expected = countElements(shape) * itemBytes;
  if (data.length !== expected) {
    throw corrupt(`shape [${shape}] needs ${expected} bytes, but there are ${data.length}`);
  }
  if (swappedBytes > 1) data[`swap${(8 * swappedBytes) as 16 | 32 | 64}`]();
  const bytes = dtype === 'string' ? splitStrings(data, itemBytes, kind === 'U') : data;
  if (!isFortran) return Tensor.fromBytes(bytes, { dtype, shape });
  using reversed = Tensor.fromBytes(bytes, { dtype, shape: shape.toReversed() });
  return transpose(reversed);
}

async function elementsOf(tensor: Tensor): Promise<{ descr: string; data: Uint8Array }> {
  if (tensor.dtype === 'bfloat16') {
    using wide = cast(tensor, 'float32');
    return await elementsOf(wide);
  }
  const bytes = await tensor.readBytes();
  if (!Array.isArray(bytes)) {
    const [code] = [...DTYPES].find(([, dtype]) => dtype === tensor.dtype)!;
    return { descr: (code.endsWith('1') ? '|' : '<') + code, data: bytes };
  }
  const width = bytes.reduce((widest, { length }) => Math.max(widest, length), 1);
  const data = new Uint8Array(bytes.length * width);
  bytes.forEach((item, index) => data.set(item, index * width));
  return { descr: `|S${width}`, data };
}

/** NumPy has no `bfloat16`, so that is written as `float32`. Strings are written as bytes. */
export async function encodeNpy(tensor: Tensor): Promise<Buffer> {
  const { descr, data } = await elementsOf(tensor);
  const dims = tensor.shape!.join(', ') + (tensor.rank === 1 ? ',' : '');
  const dictionary = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${dims}), }`;
  const prefix = Buffer.from(`${MAGIC}\x01\x00\x00\x00`, 'latin1');
  const blocks = Math.ceil((prefix.length + dictionary.length + 1) / HEADER_ALIGNMENT);
  const header = `${dictionary.padEnd(blocks * HEADER_ALIGNMENT - prefix.length - 1)}\n`;
  prefix.writeUInt16LE(header.length, MAGIC.length + VERSION_BYTES);
  return Buffer.concat([prefix, Buffer.from(header, 'latin1'), data]);
}
