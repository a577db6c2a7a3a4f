// What a loaded model is saved as.

import { disposeStored } from '../../checkpoint/bundle-reader.js';
import { BundleWriter } from '../../checkpoint/bundle-writer.js';
import { snapshotOfVariables } from '../../checkpoint/snapshot.js';
import type { LoadedModel } from '../loaded-model.js';
import { forgetPlacement, usePublicOps } from './public-ops.js';
import { LoadedSavedModel } from '../load/saved-model.js';
import { wrapGraph } from './wrap-graph.js';
import type { SavedModelParts } from './write-saved-model.js';

/** The file as it was, with the checkpoint that its own save op gives. */
function exportSavedModel(model: LoadedSavedModel): SavedModelParts {
  const message = model.source.toMessage();
  const graphDef = (message.metaGraphs[model.source.index].graphDef = model.file.toMessage());
  usePublicOps(graphDef);
  const current = model.currentState();
  try {
    // What the graph did not restore, it did not change.
    const tensors = new Map([...current, ...(model.unrestored ?? [])]);
    const variables = tensors.size > 0 || model.unrestored ? new BundleWriter(tensors) : undefined;
    return { message, variables, assets: model.assets, origin: model.folder };
  } finally {
    disposeStored(current);
  }
}

function exportGraph(model: LoadedModel): SavedModelParts {
  const graphDef = model.file.toMessage();
  usePublicOps(graphDef);
  forgetPlacement(graphDef);
  const variables = model.variables.filter(({ name }) =>
    model.isInitialized(model.graph.operation(name)),
  );
  const { signatures, initializer } = model;
  return {
    message: wrapGraph({ graphDef, signatures, variables, initializer }),
    variables: snapshotOfVariables(variables.map((each) => [each.name, each])),
    assets: new Map(),
  };
}

export function exportLoaded(model: LoadedModel): SavedModelParts {
  return model instanceof LoadedSavedModel ? exportSavedModel(model) : exportGraph(model);
}
