// Loads a `.keras` file, or the folder that holds the same files.

import { hasCode } from '../../base/errors.js';
import type { LoadContext } from '../../model/load/loader.js';
import type { MainFile } from '../../model/load/main-file.js';
import type { StoredArray } from '../engine/config.js';
import { parseKeepingFloats } from '../layers/operations/whole-floats.js';
import type { KerasModel } from '../model/keras-model.js';
import { restoreTraining } from '../training/stored-state.js';
import { membersBeside, membersOfZip, openWeights, textOf } from './archive-members.js';
import { fillFromGroups, groupsOf, WeightGroup } from './archive-weights.js';
import { assemble, reading } from './assemble.js';
import { Catalog } from './catalog.js';
import { dialectOf, parseJson, requireModel } from './stored-json.js';

// A server cannot list its files, and this is the only asset that Keras's layers have.
const ASSET = 'vocabulary.txt';

export async function load(file: MainFile, context: LoadContext): Promise<KerasModel> {
  const members = file.isText
    ? membersBeside(file, context.transfer)
    : reading(file, () => membersOfZip(file.bytes));
  const config = reading(file, () => requireModel(parseKeepingFloats(members.config, parseJson)));
  const catalog = new Catalog(context.customObjects);
  reading(file, () => catalog.requireAll(config));

  const shards = await openWeights(members, file);
  const metadata = await members.read('metadata.json');
  const version = reading(
    file,
    () => metadata && Object(parseJson(textOf(metadata))).keras_version,
  );
  const dialect = dialectOf(version, members.config);
  const root = reading(file, () => WeightGroup.of(shards));
  const arrays = [...(root.find('layers')?.allArrays() ?? [])].map(([, array]) => array);

  return assemble(file, { config, dialect, catalog, arrays }, context, async (assembly) => {
    const groups = groupsOf(assembly, root);
    const assets = new Map<string, Uint8Array>();
    for (const [layer, group] of groups) {
      const bytes = group && layer.assets && (await members.read(`assets/${group.path}${ASSET}`));
      if (bytes) assets.set(group.path + ASSET, bytes);
    }
    try {
      reading(file, () => fillFromGroups(groups, root, assets));
    } catch (error) {
      const doubt = [...members.doubts].find(([name]) => name.endsWith(ASSET));
      throw doubt && hasCode(error, 'NOT_FOUND') ? doubt[1] : error;
    }
    const { compile_config: settings } = config;
    if (!settings || Object.keys(settings).length === 0) return;
    const byIndex = root.find('optimizer')?.find('vars')?.arrays ?? new Map<string, StoredArray>();
    restoreTraining(assembly.model, {
      config: settings,
      optimizerArrays: [...byIndex].sort(([a], [b]) => +a - +b).map(([, array]) => array),
      dialect,
      customObjects: context.customObjects,
    });
  });
}
