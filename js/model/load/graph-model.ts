// A model whose file has no saver, so that saving it has to add one.

import type { FileDestination } from '../../platform/locate.js';
import type { Files } from '../../files/write.js';
import { LoadedModel } from '../loaded-model.js';
import { saving } from '../saving.js';

export class GraphModel extends LoadedModel {
  override save(destination: FileDestination | undefined): Promise<Files | undefined> {
    const { forgetPlacement, snapshotOfVariables, usePublicOps, wrapGraph, writeSavedModel } =
      saving.get();
    const graphDef = this.file.toMessage();
    usePublicOps(graphDef);
    forgetPlacement(graphDef);
    const variables = this.variables.filter(({ name }) =>
      this.isInitialized(this.graph.operation(name)),
    );
    const { signatures, initializer } = this;
    return writeSavedModel(destination, {
      message: wrapGraph({ graphDef, signatures, variables, initializer }),
      variables: snapshotOfVariables(variables.map((each) => [each.name, each])),
      assets: new Map(),
    });
  }
}
