// Loads a GraphDef, binary or text, whose weights are constants.

import { invalidArgument } from '../../base/errors.js';
import { findOperation, GraphFile } from '../graph-file.js';
import type { LoadedModel } from '../loaded-model.js';
import { fetchCodeFor } from './code-for-ops.js';
import { GraphModel } from './graph-model.js';
import { setUp, type LoadContext } from './loader.js';
import type { MainFile } from './main-file.js';

function importGraph(bytes: Uint8Array): GraphFile {
  const imported = GraphFile.import(bytes);
  if (imported.graph.native.numOperations() > 0) return imported;
  imported.graph.dispose();
  throw invalidArgument('This is not a model: it has no nodes');
}

export async function load(
  file: MainFile,
  { transfer, options }: LoadContext,
): Promise<LoadedModel> {
  const bytes = await file.asBinary('GraphDef');
  await fetchCodeFor(bytes, transfer);
  const model = new GraphModel(
    file.within(() => importGraph(bytes)),
    options,
  );
  return setUp(model, transfer, async () => {
    // A frozen graph cannot say how to fill its tables, but the node for that has a usual name.
    const initializer = findOperation(model.graph, 'init_all_tables');
    model.initializer = initializer?.name;
    if (initializer) await model.prepare(initializer, undefined, true);
  });
}
