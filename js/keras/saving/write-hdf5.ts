// Writes HDF5 files.

import { createLibrary } from 'h5wasm/module';
import { OpError } from '../../base/errors.js';
import { countElements } from '../../base/shape.js';
import { failInLite, offeredEdition } from '../../wasm/editions/edition.js';
import { compileExtra } from '../../wasm/files.js';

/** A dataset of floats or integers. */
export interface Hdf5Array {
  /** By default, its position in its group. */
  readonly name?: string;
  /** Such as `float32` or `uint8`. */
  readonly dtype: string;
  readonly shape: readonly number[];
  /** Little-endian. */
  readonly bytes: Uint8Array;
}

/** Each group's path, with its datasets. */
export type Hdf5Groups = ReadonlyMap<string, readonly Hdf5Array[]>;

type Library = Awaited<ReturnType<typeof createLibrary>>;

const FILE = 'weights.h5';
// The library's own choice of the format's versions, which is the oldest that will do.
const ANY_VERSION = -1;

let compiled: WebAssembly.Module | undefined;

/** A new instance each time, so that the memory that a large file took is given back. */
async function startLibrary(): Promise<Library> {
  const beside = offeredEdition('full')?.urlOfHdf5Writer ?? failInLite('Saving');
  const module = (compiled ??= await compileExtra('tensorloom.hdf5.wasm', beside));
  return new Promise((resolve, reject) => {
    createLibrary({
      noInitialRun: true,
      instantiateWasm: (imports, receive) =>
        void WebAssembly.instantiate(module, imports)
          .then((instance) => receive(instance, module))
          .catch(reject),
    }).then(resolve, reject);
  });
}

function addDataset(library: Library, file: bigint, path: string, array: Hdf5Array): void {
  const { dtype, bytes } = array;
  const { H5T_FLOAT, H5T_INTEGER } = library.H5T_class_t;
  const address = bytes.length < 2 ** 31 ? library._malloc(Math.max(bytes.length, 1)) : 0;
  if (address === 0) {
    throw new OpError('RESOURCE_EXHAUSTED', `No memory to write a weight of ${bytes.length} bytes`);
  }
  library.HEAPU8.set(bytes, address);
  const shape = array.shape.map(BigInt);
  const layout = {
    type: (dtype.startsWith('float') ? H5T_FLOAT : H5T_INTEGER).value,
    size: Number(/\d+/.exec(dtype)) / 8,
    total_size: countElements(array.shape),
    signed: dtype.startsWith('int'),
    littleEndian: true,
    vlen: false,
    shape,
    maxshape: shape,
    chunks: null,
    compression: 0,
    compression_opts: [],
    track_order: false,
  };
  library.create_dataset(file, path, BigInt(address), layout);
  library._free(address);
}

export async function writeHdf5(groups: Hdf5Groups): Promise<Uint8Array> {
  const library = await startLibrary();
  const file = library.open(FILE, library.H5F_ACC_TRUNC, false, ANY_VERSION, ANY_VERSION);
  const made = new Set<string>();
  for (const [group, arrays] of groups) {
    let path = '';
    for (const name of group.split('/')) {
      path += `/${name}`;
      if (!made.has(path)) library.create_group(file, path, false);
      made.add(path);
    }
    arrays.forEach((array, index) =>
      addDataset(library, file, `${path}/${array.name ?? index}`, array),
    );
  }
  library.close_file(file);
  return library.FS.readFile(FILE);
}
