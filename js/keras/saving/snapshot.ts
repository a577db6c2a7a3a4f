// Takes all that a `.keras` file holds, at one moment, for writing later.

import { OpError } from '../../base/errors.js';
import { viewBytes } from '../../base/typed-arrays.js';
import { tidy } from '../../values/lifetime.js';
import { withDefaultGraph } from '../../values/mode.js';
import type { Tensor } from '../../values/tensor.js';
import type { Layer } from '../engine/layer.js';
import { Functional, Sequential, type Network } from '../engine/network.js';
import { pathsOf } from '../files/weight-paths.js';
import { builtInClasses } from '../layers/classes.js';
import type { LayeredModel } from '../model/layered-model.js';
import type { TrainingState } from '../training/stored-state.js';
import { savedOrder } from './network-config.js';
import { pythonJson } from './python-json.js';
import { withSharing } from './sharing.js';
import type { ArchiveParts } from './write-archive.js';
import type { Hdf5Array } from './write-hdf5.js';

/** As `read` gives them. Keras casts a stored value to its weight's dtype. */
const STORED_AS = { float16: 'float32', bfloat16: 'float32', bool: 'uint8' } as const;

/** The read starts at once, and so gets the value of this moment, on the GPU too. */
function startReading(value: Tensor, path: string, name?: string): Promise<Hdf5Array> {
  const dtype = STORED_AS[value.dtype as keyof typeof STORED_AS] ?? value.dtype;
  if (!/^(float|u?int)\d+$/.test(dtype)) {
    throw new OpError(
      'UNIMPLEMENTED',
      `Cannot put the ${dtype} weight of '${path}' in a .keras file`,
    );
  }
  const shape = value.shape as number[];
  const array = value.read().then((data) => ({ name, dtype, shape, bytes: viewBytes(data)! }));
  // A failure counts when the writing starts, if it comes to that.
  array.catch(() => undefined);
  return array;
}

function configOf(network: Network, training: TrainingState | undefined): string {
  const known = new Set<unknown>([...builtInClasses(), Functional, Sequential]);
  // What was supplied for one of Keras 3's own, such as a Lambda, is still Keras's there.
  const isCustom = ({ constructor, dialect, storedAs }: Layer) =>
    !known.has(constructor) && !(dialect === 'keras3' && storedAs?.module?.startsWith('keras.'));
  const stored = withSharing(network, () => network.serialize(), isCustom);
  return pythonJson({ ...stored, compile_config: training?.compileConfig ?? null });
}

export async function snapshotOf(
  model: LayeredModel,
  readTraining: () => TrainingState | undefined,
): Promise<ArchiveParts> {
  const { network } = model;
  // Building the graph refuses a model that is disposed or has no input. It also gives the layers
  // their masks, by which they find whether Keras 3 would do the same as they do.
  void model.loaded;
  const reads = new Map<string, Promise<Hdf5Array>[]>();
  const assets = new Map<string, Uint8Array>();
  const read = (path: string, values: readonly Tensor[]) =>
    reads.set(
      `${path}vars`,
      values.map((value) => startReading(value, path)),
    );
  const take = () => {
    const training = readTraining();
    const config = configOf(network, training);
    for (const [layer, path] of pathsOf(network, savedOrder(network))) {
      read(
        path,
        layer.archivedWeights.map((variable) => variable.read()),
      );
      for (const [name, value] of Object.entries(layer.storedArrays?.() ?? {}))
        reads.get(`${path}vars`)!.push(startReading(value, path, name));
      for (const [name, bytes] of Object.entries(layer.assets?.() ?? {}))
        assets.set(`assets/${path}${name}`, bytes);
    }
    for (const [path, values] of Object.entries(training?.optimizerValues ?? {}))
      read(path, values);
    return config;
  };
  const config = withDefaultGraph(null, () => tidy(take));
  const weights = new Map<string, Hdf5Array[]>();
  for (const [path, arrays] of reads) weights.set(path, await Promise.all(arrays));
  return { config, weights, assets };
}
