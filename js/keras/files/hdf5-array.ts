// The elements of an HDF5 dataset.

import type { DataObjects } from 'jsfive';
import { isDType, type DType } from '../../base/dtype.js';
import { OpError } from '../../base/errors.js';
import { checkShape, countElements } from '../../base/shape.js';
import { cast } from '../../ops/math-functions.js';
import { tidy } from '../../values/lifetime.js';
import { Tensor } from '../../values/tensor.js';
import type { StoredArray } from '../engine/config.js';
import { joinChunks } from './hdf5-chunks.js';
import type { Hdf5File } from './hdf5-file.js';

const MESSAGE = { type: 3, layout: 8 };
const TYPE = { float: 1, opaque: 5, exponentSizeAt: 13 };
const [COMPACT, CONTIGUOUS, CHUNKED] = [0, 1, 2];
const KINDS: Record<string, string> = { f: 'float', i: 'int', u: 'uint' };

const unsupported = (what: string) =>
  new OpError('UNIMPLEMENTED', `The HDF5 file has a weight ${what}, which is not supported`);

function reverseEach(bytes: Uint8Array, width: number): Uint8Array {
  return bytes.map((_, i) => bytes[i + width - 1 - 2 * (i % width)]);
}

export class Hdf5Array implements StoredArray {
  readonly shape: readonly number[];

  constructor(
    private readonly file: Hdf5File,
    private readonly header: DataObjects,
  ) {
    this.shape = checkShape(header.shape, 'The shape of a weight');
    // So that the shape can be believed before the elements are read.
    file.unpack(countElements(this.shape));
  }

  get isInt8(): boolean {
    return this.file.guarded(
      () => !this.#isBfloat16() && /^[<>]i1$/.test(String(this.header.dtype)),
    );
  }

  read(dtype: DType): Tensor {
    const stored = this.file.guarded(() => this.#readAsStored());
    if (stored.dtype === dtype) return stored;
    using _ = stored;
    return tidy(() => cast(stored, dtype));
  }

  #readAsStored(): Tensor {
    const { file, header, shape } = this;
    if (this.#isBfloat16()) return Tensor.fromBytes(this.#bytes(2), { dtype: 'bfloat16', shape });
    const type = header.dtype;
    if (type[0] === 'VLEN_STRING' || type[0] === 'S') {
      const [layout, at] = this.#layout();
      if (layout !== CONTIGUOUS) throw unsupported('of strings in chunks');
      const count = countElements(shape);
      const texts = header._attr_value(type, file.bytes.buffer, count, file.offsetAt(at));
      const encode = (text: unknown) => new TextEncoder().encode(String(text).replace(/\0+$/, ''));
      return Tensor.fromBytes(texts.map(encode), { dtype: 'string', shape });
    }
    const [, order, kind, width] = /^([<>])(\w)(\d)$/.exec(String(type)) ?? [];
    const dtype = `${KINDS[kind]}${8 * Number(width)}`;
    if (!isDType(dtype)) throw unsupported(`of the type ${type}`);
    const bytes = this.#bytes(Number(width));
    const ordered = order === '>' ? reverseEach(bytes, Number(width)) : bytes;
    return Tensor.fromBytes(ordered, { dtype, shape });
  }

  /** h5py stores it as two bytes of no known kind, and HDF5 2 has a float for it. */
  #isBfloat16(): boolean {
    const { view } = this.file;
    const at = this.#message(MESSAGE.type);
    const kind = view.getUint8(at) & 0xf;
    if (view.getUint32(at + 4, true) !== 2) return false;
    return (
      kind === TYPE.opaque || (kind === TYPE.float && view.getUint8(at + TYPE.exponentSizeAt) === 8)
    );
  }

  #bytes(width: number): Uint8Array {
    const { file, shape } = this;
    const size = countElements(shape) * width;
    if (size === 0) return new Uint8Array();
    const [layout, at, version] = this.#layout();
    if (layout === COMPACT) return file.range(at + 2, size);
    if (layout === CONTIGUOUS) return file.range(file.offsetAt(at), size);
    if (layout !== CHUNKED || version !== 3)
      throw unsupported('in a newer layout than Keras writes');
    file.unpack(size);
    const chunking = {
      address: file.offsetAt(at + 1),
      chunkShape: shape.map((_, axis) => file.view.getUint32(at + 9 + 4 * axis, true)),
      filters: this.header.filter_pipeline?.map((filter) => filter.get('filter_id')!) ?? [],
    };
    return joinChunks(file, chunking, shape, width);
  }

  #layout(): [layout: number, detailsAt: number, version: number] {
    const at = this.#message(MESSAGE.layout);
    const [version, , layout, detailsAt] = this.header._get_data_message_properties(at);
    return [layout, detailsAt, version];
  }

  #message(type: number): number {
    return this.header.find_msg_type(type)[0].get('offset_to_message')!;
  }
}
