// Loads a `.keras` file.

import { unzipSync } from 'fflate';
import type { LoadContext } from '../../model/load/loader.js';
import type { MainFile } from '../../model/load/main-file.js';
import type { KerasModel } from '../model/keras-model.js';
import { assemble, assignStored, dialectOf } from './assemble.js';
import { Hdf5Group } from './hdf5.js';
import { pathsOf } from './weight-paths.js';

/** Versions of Keras differ on whether an attribute starts with `_`, and Windows writes `\`. */
function findGroup(root: Hdf5Group, path: string): Hdf5Group | undefined {
  const plain = (name: string) => name.replaceAll('\\', '/').replace(/(^|\/)_/g, '$1');
  const wanted = plain(path);
  if (wanted === '') return root;
  for (const name of root.names) {
    const prefix = `${plain(name)}/`;
    const inner = wanted.startsWith(prefix) && root.group(name);
    const found = inner && findGroup(inner, wanted.slice(prefix.length));
    if (found) return found;
  }
  return undefined;
}

export async function load(file: MainFile, context: LoadContext): Promise<KerasModel> {
  return file.within(() => {
    const files = unzipSync(file.bytes);
    const json = (name: string) => JSON.parse(new TextDecoder().decode(files[name]));
    const dialect = dialectOf(json('metadata.json').keras_version);
    const root = Hdf5Group.open(files['model.weights.h5']);
    return assemble(json('config.json'), dialect, context, ({ network }, { storedOrder }) => {
      for (const [layer, path] of pathsOf(network, storedOrder)) {
        const group = findGroup(root, `${path}vars/`);
        layer.ownWeights.forEach(({ variable }, i) => assignStored(variable, group?.array(`${i}`)));
        layer.loadStored?.({
          asset: (name) => files[`assets/${path}${name}`],
          array: (name) => group?.array(name),
        });
      }
    });
  });
}
