// Loads a TensorFlow.js layers model.

import type { DType } from '../../base/dtype.js';
import type { LoadContext } from '../../model/load/loader.js';
import type { MainFile } from '../../model/load/main-file.js';
import { readWeights } from '../../model/load/tfjs-weights.js';
import { cast } from '../../ops/math-functions.js';
import { reshape } from '../../ops/shape.js';
import { tidy } from '../../values/lifetime.js';
import type { Tensor } from '../../values/tensor.js';
import type { Layer } from '../engine/layer.js';
import { Network } from '../engine/network.js';
import type { KerasModel } from '../model/keras-model.js';
import { assemble, assignStored } from './assemble.js';

const leavesOf = (layer: Layer): Layer[] =>
  layer instanceof Network ? layer.children.flatMap(leavesOf) : [layer];

export async function load(file: MainFile, context: LoadContext): Promise<KerasModel> {
  const { modelTopology, weightsManifest } = JSON.parse(file.text);
  const values = new Map<string, Tensor>();
  try {
    await readWeights(weightsManifest, file.folder, context.transfer, values);
    const specs = (weightsManifest as { weights: { name: string; shape: number[] }[] }[]).flatMap(
      ({ weights }) => weights,
    );
    const fill = ({ network }: KerasModel) => {
      for (const layer of new Set(leavesOf(network))) {
        const own = specs.filter(({ name }) => `/${name}`.includes(`/${layer.name}/`));
        for (const { name, variable } of layer.family.flatMap(({ ownWeights }) => ownWeights)) {
          const at = own.findIndex((spec) => spec.name.endsWith(`/${name}`));
          const [spec] = at < 0 ? [] : own.splice(at, 1);
          const read = (dtype: DType) =>
            tidy(() => reshape(cast(values.get(spec.name)!, dtype), spec.shape));
          assignStored(variable, spec && { shape: spec.shape, read });
        }
      }
    };
    const stored = modelTopology.model_config ?? modelTopology;
    return file.within(() => assemble(stored, 'tfjs', context, fill));
  } finally {
    for (const value of values.values()) value.dispose();
  }
}
