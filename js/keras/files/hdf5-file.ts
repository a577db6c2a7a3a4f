// An HDF5 file's bytes and headers. jsfive believes what it reads, so this bounds what it may do.

import { File, type DataObjects, type ElementType } from 'jsfive';
import { OpError } from '../../base/errors.js';
import { requireModestGrowth } from '../../files/size-limit.js';

const MAGIC = '\x89HDF\r\n\x1a\n';

const VERSION_AT = 8;
// Where the file's first block has its length, before version 2 of that block and since.
const LENGTH_AT = { old: 40, new: 28 };
// Nodes of these two kinds give their number of entries at the same place.
const NODE = { signatures: [0x45455254, 0x444f4e53], countAt: 6, entrySize: 16 };

type HeaderClass = new (file: ArrayBuffer, address: number) => DataObjects;

export class Hdf5File {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly view: DataView;
  readonly root: DataObjects;
  // The strings of all headers lie in a few heaps, each of which is then parsed once.
  readonly #heaps = {};
  #workLeft: number;
  #unpacked = 0;

  /** It takes `bytes` over, which must be the whole of their buffer. */
  constructor(bytes: Uint8Array<ArrayBuffer>) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
    // A sound file has each part read about once.
    this.#workLeft = 8 * bytes.length + 2 ** 20;
    this.#requireWhole();
    Object.assign(bytes.buffer, { slice: this.#slice.bind(this) });
    this.root = this.guarded(() => this.#tame(new File(bytes.buffer)._dataobjects));
  }

  headerAt(address: number): DataObjects {
    this.spend(NODE.entrySize);
    return this.#tame(new (this.root.constructor as HeaderClass)(this.bytes.buffer, address));
  }

  /** An address or a length. One that is undefined is beyond any file. */
  offsetAt(at: number): number {
    return Number(this.view.getBigUint64(at, true));
  }

  range(start: number, length: number): Uint8Array<ArrayBuffer> {
    if (start + length <= this.bytes.length) return this.bytes.subarray(start, start + length);
    throw new Error('a part of it lies beyond its end');
  }

  /** Counts bytes of structure that are read, so that a circle of them comes to an end. */
  spend(amount: number): void {
    if ((this.#workLeft -= amount) < 0) throw new Error('its parts overlap or form a circle');
  }

  /** Counts bytes of weights, which may be compressed, or linked to many times. */
  unpack(size: number): void {
    requireModestGrowth((this.#unpacked += size), this.bytes.length);
  }

  /** Calls `read`. jsfive throws strings, and whatever a bad offset leads to. */
  guarded<T>(read: () => T): T {
    try {
      return read();
    } catch (cause) {
      if (cause instanceof OpError) throw cause;
      const isExplained = typeof cause === 'string' || (cause as Error).name === 'Error';
      const reason = isExplained ? ` (${(cause as Error).message ?? cause})` : '';
      throw new OpError(
        'DATA_LOSS',
        `The HDF5 data is damaged, or uses a feature that Keras does not write${reason}`,
        { cause },
      );
    }
  }

  #requireWhole(): void {
    const { length } = this.bytes;
    if (!MAGIC.startsWith(String.fromCharCode(...this.bytes.subarray(0, VERSION_AT)))) {
      throw new OpError('DATA_LOSS', 'The weights are not in HDF5');
    }
    const at = this.bytes[VERSION_AT] < 2 ? LENGTH_AT.old : LENGTH_AT.new;
    const declared = length < at + 8 ? undefined : this.offsetAt(at);
    if (declared !== undefined && declared <= length) return;
    throw new OpError(
      'DATA_LOSS',
      `The HDF5 file is cut off: it has only ${length}${declared ? ` of its ${declared}` : ''} ` +
        'bytes. Copy or download it again',
    );
  }

  /** jsfive slices out every signature and string that it reads. */
  #slice(start: number, end: number): ArrayBuffer {
    const part = this.range(start, end - start);
    const isNode = part.length === 4 && NODE.signatures.includes(this.view.getUint32(start, true));
    const numEntries = isNode ? this.view.getUint16(start + NODE.countAt, true) : 0;
    this.spend(part.length + 1 + numEntries * NODE.entrySize);
    return new Uint8Array(part).buffer;
  }

  #tame(header: DataObjects): DataObjects {
    const readValues = header._attr_value.bind(header);
    header._global_heaps = this.#heaps;
    header._attr_value = (type, file, count, offset) => {
      this.spend(count);
      // Keras stores UTF-8 in strings that are marked as ASCII.
      const isText = type[0] === 'VLEN_STRING';
      const asUtf8: ElementType = isText ? ['VLEN_STRING', 0, 1] : type;
      // Many entries may point to one long string.
      for (let i = 0; isText && i < count; i++)
        this.spend(this.view.getUint32(offset + 16 * i, true));
      return readValues(asUtf8, file, count, offset);
    };
    return header;
  }
}
