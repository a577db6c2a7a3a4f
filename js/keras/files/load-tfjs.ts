// Loads a TensorFlow.js layers model, which TensorFlow.js wrote or its converter made from Keras's.

import type { DType } from '../../base/dtype.js';
import { invalidArgument, OpError } from '../../base/errors.js';
import { nameMaker } from '../../base/unique-names.js';
import type { LoadContext } from '../../model/load/loader.js';
import type { MainFile } from '../../model/load/main-file.js';
import { checkManifest, readWeights, type WeightSpec } from '../../model/load/tfjs-weights.js';
import { tensor } from '../../ops/creation.js';
import { cast } from '../../ops/math-functions.js';
import { reshape } from '../../ops/shape.js';
import { dispose, tidy } from '../../values/lifetime.js';
import type { Tensor } from '../../values/tensor.js';
import type { StoredArray } from '../engine/config.js';
import { parseKeepingFloats } from '../layers/operations/whole-floats.js';
import type { KerasModel } from '../model/keras-model.js';
import { restoreTraining } from '../training/stored-state.js';
import { fillFromGroups, groupsOf, WeightGroup } from './archive-weights.js';
import { assemble, assignStored, reading, type Assembly } from './assemble.js';
import { Catalog } from './catalog.js';
import { dialectOf, parseJson, requireModel } from './stored-json.js';
import { matchByName } from './tfjs-names.js';
import {
  firstThose,
  isTrained,
  weightsIn,
  type HeldWeight,
  type NamedArray,
} from './weight-order.js';

interface LayersJson {
  modelTopology?: { model_config?: unknown; keras_version?: string; training_config?: unknown };
  weightsManifest?: unknown;
  trainingConfig?: unknown;
}

/** The converter went through the model's layers by their names. */
function asConverted(weights: readonly HeldWeight[]): HeldWeight[] {
  const layerOf = ({ holders }: HeldWeight) => holders[1].name;
  return weights.toSorted(
    (a, b) => Number(layerOf(a) > layerOf(b)) - Number(layerOf(a) < layerOf(b)),
  );
}

function fill(assembly: Assembly, stored: readonly NamedArray[], isConverted: boolean): void {
  // From a `.keras` file, the converter keeps the names of the groups.
  if (stored.length > 0 && stored.every(([name]) => /^[^/\\]+[/\\]\d+$/.test(name))) {
    const root = new WeightGroup();
    for (const [name, array] of stored)
      root.add(`layers/${name.replace(/[/\\]/, '/vars/')}`, array);
    return fillFromGroups(groupsOf(assembly, root), root);
  }
  const weights = firstThose(weightsIn(assembly.model.network, assembly), isTrained);
  const matched = matchByName(isConverted ? asConverted(weights) : weights, stored);
  for (const [{ variable }, [, array]] of matched) assignStored(variable, array);
}

function readJson(text: string, catalog: Catalog) {
  const json = parseKeepingFloats(text, parseJson) as LayersJson;
  const { modelTopology: topology, weightsManifest } = json;
  if (!topology) {
    throw invalidArgument('It lists only weights, and not the model: it has no modelTopology');
  }
  const config = requireModel(topology.model_config ?? topology);
  catalog.requireAll(config);
  if (!weightsManifest) {
    throw new OpError(
      'NOT_FOUND',
      'It describes a model with no weights: it has no weightsManifest',
    );
  }
  return { json, topology, config, manifest: checkManifest(weightsManifest) };
}

/** A copy that needs no disposing. */
function detached(value: Tensor, shape: number[]): StoredArray {
  const elements = value.data();
  return { shape, read: (dtype) => tensor(elements, { dtype, shape }) };
}

export async function load(file: MainFile, context: LoadContext): Promise<KerasModel> {
  const catalog = new Catalog(context.customObjects);
  const { json, topology, config, manifest } = reading(file, () => readJson(file.text, catalog));
  // TensorFlow.js's own rules hold for a model from Keras 2 too, since that is what runs it.
  const dialect = dialectOf(topology.keras_version, '') === 'keras3' ? 'keras3' : 'tfjs';

  const values = new Map<string, Tensor>();
  const specs = manifest.flatMap(({ weights }) => weights);
  // Two weights may have one name.
  const unique = nameMaker([]);
  const asArray = (spec: WeightSpec): NamedArray => {
    const { name, shape } = spec;
    const key = (spec.name = unique(String(name)));
    const read = (dtype: DType) => tidy(() => reshape(cast(values.get(key)!, dtype), shape));
    return [String(name), { shape, read }];
  };
  const all = specs.map(asArray);
  const stored = all.filter((_, index) => specs[index].group !== 'optimizer');
  try {
    await readWeights(manifest, file.folder, context.transfer, values);
    const arrays = stored.map(([, array]) => array);
    return await assemble(file, { config, dialect, catalog, arrays }, context, (assembly) => {
      reading(file, () => fill(assembly, stored, 'model_config' in topology));
      const settings = json.trainingConfig ?? topology.training_config;
      if (!settings) return;
      const state = specs
        .filter(({ group }) => group === 'optimizer')
        .map(({ name, shape }) => detached(values.get(name)!, shape));
      restoreTraining(assembly.model, {
        config: settings,
        optimizerArrays: state,
        dialect,
        customObjects: context.customObjects,
      });
    });
  } finally {
    dispose(values);
  }
}
