// The groups of an HDF5 file.

import type { DataObjects } from 'jsfive';
import { requireFiniteDepth } from '../../trace/nest.js';
import type { StoredArray } from '../engine/config.js';
import { Hdf5Array } from './hdf5-array.js';
import { Hdf5File } from './hdf5-file.js';

export class Hdf5Group {
  readonly #file: Hdf5File;
  readonly #header: DataObjects;
  readonly #addresses = new Map<string, number>();
  readonly #members = new Map<string, Hdf5Group | Hdf5Array>();
  #attributes: Record<string, unknown> | undefined;

  private constructor(file: Hdf5File, header: DataObjects) {
    this.#file = file;
    this.#header = header;
    // A link by path is left out, as Keras refuses it.
    for (const [name, address] of Object.entries(file.guarded(() => header.get_links()))) {
      if (typeof address === 'number') this.#addresses.set(name, address);
    }
  }

  /** `bytes` are copied unless they may be taken over. */
  static open(bytes: Uint8Array, mayTakeOver = false): Hdf5Group {
    const isWhole = mayTakeOver && bytes.length === bytes.buffer.byteLength;
    const file = new Hdf5File(isWhole ? (bytes as Uint8Array<ArrayBuffer>) : new Uint8Array(bytes));
    return new Hdf5Group(file, file.root);
  }

  get names(): string[] {
    return [...this.#addresses.keys()];
  }

  /** A list of strings, which Keras cuts into `name0`, `name1` and so on if it is long. */
  texts(name: string): string[] {
    const attributes = (this.#attributes ??= this.#file.guarded(() =>
      this.#header.get_attributes(),
    ));
    const parts = name in attributes ? [attributes[name]] : [];
    while (`${name}${parts.length}` in attributes) parts.push(attributes[name + parts.length]);
    return parts.flat().map((text) => String(text).split('\0', 1)[0]);
  }

  text(name: string): string | undefined {
    return this.texts(name)[0];
  }

  group(path: string): Hdf5Group | undefined {
    const found = this.#find(path);
    return found instanceof Hdf5Group ? found : undefined;
  }

  array(path: string): StoredArray | undefined {
    const found = this.#find(path);
    return found instanceof Hdf5Array ? found : undefined;
  }

  /** All that is below it, by path. A group's path ends in `/`, and it has no array. */
  *walk(prefix = '', depth = 0): Generator<[string, StoredArray | undefined]> {
    requireFiniteDepth(depth);
    for (const name of this.#addresses.keys()) {
      const member = this.#member(name);
      if (member instanceof Hdf5Group) {
        yield [`${prefix}${name}/`, undefined];
        yield* member.walk(`${prefix}${name}/`, depth + 1);
      } else yield [prefix + name, member];
    }
  }

  #find(path: string): Hdf5Group | Hdf5Array | undefined {
    return path
      .split('/')
      .filter(Boolean)
      .reduce<Hdf5Group | Hdf5Array | undefined>(
        (parent, name) => (parent instanceof Hdf5Group ? parent.#member(name) : undefined),
        this,
      );
  }

  #member(name: string): Hdf5Group | Hdf5Array | undefined {
    const [file, address] = [this.#file, this.#addresses.get(name)];
    if (address === undefined || this.#members.has(name)) return this.#members.get(name);
    const member = file.guarded(() => {
      const header = file.headerAt(address);
      return header.is_dataset ? new Hdf5Array(file, header) : new Hdf5Group(file, header);
    });
    this.#members.set(name, member);
    return member;
  }
}
