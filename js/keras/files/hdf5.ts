// Reads HDF5 files.

/// <reference path="./jsfive.d.ts" />

import { Dataset, File, type Group } from 'jsfive';
import type { PlainValue } from '../../base/plain-value.js';
import { tensor } from '../../ops/creation.js';
import type { StoredArray } from '../engine/config.js';

export class Hdf5Group {
  constructor(private readonly own: Group) {}

  static open(bytes: Uint8Array): Hdf5Group {
    return new Hdf5Group(new File(new Uint8Array(bytes).buffer));
  }

  get names(): string[] {
    return this.own.keys;
  }

  attribute(name: string): unknown {
    return this.own.attrs[name];
  }

  group(path: string): Hdf5Group | undefined {
    const found = this.#find(path);
    return found && !(found instanceof Dataset) ? new Hdf5Group(found) : undefined;
  }

  array(path: string): StoredArray | undefined {
    const found = this.#find(path);
    if (!(found instanceof Dataset)) return undefined;
    const { shape } = found;
    return { shape, read: (dtype) => tensor(found.value as PlainValue, { dtype, shape }) };
  }

  #find(path: string): Group | Dataset | undefined {
    let found: Group | Dataset = this.own;
    for (const name of path.split('/')) {
      if (found instanceof Dataset || !found.keys.includes(name)) return undefined;
      found = found.get(name);
    }
    return found;
  }
}
