// Loads a .tflite file, by lowering its operators to a graph.

import { GraphModel } from '../model/load/graph-model.js';
import { setUp, type LoadContext } from '../model/load/loader.js';
import type { MainFile } from '../model/load/main-file.js';
import type { LoadedModel } from '../model/loaded-model.js';
import { decodeMessage } from '../proto/codec.js';
import { Graph } from '../values/graph.js';
import { tidy } from '../values/lifetime.js';
import type { Operation } from '../values/operation.js';
import { controlDependencies } from '../values/scopes.js';
import { Variable } from '../variables/variable.js';
import { readModelFile } from './file/model-file.js';
import { Lowering } from './graph/lowering.js';
import { addSignatures } from './graph/signatures.js';
import { addEffect } from './graph/state.js';

class TfliteModel extends GraphModel {
  /** They hold state. The weights are constants. */
  protected override findVariables(): Variable[] {
    return this.variableNodes().map(({ node, handle }) =>
      Variable.fromHandle(handle, { name: node.name, trainable: false }),
    );
  }
}

const group = (nodes: Operation[], name: string) =>
  nodes.length > 0 ? controlDependencies(nodes, () => addEffect('NoOp', [], {}, name)) : undefined;

function lowerInto(graph: Graph, bytes: Uint8Array) {
  const file = readModelFile(bytes);
  const lowering = new Lowering(file, graph);
  const signatures = addSignatures(file, lowering);
  lowering.addSetUp();
  const tables = group(lowering.state.tableSetUp, 'init_all_tables');
  return { signatures, tables, variables: group(lowering.state.variableSetUp, 'init') };
}

export function load(file: MainFile, { transfer, options }: LoadContext): Promise<LoadedModel> {
  const graph = new Graph();
  let lowered: ReturnType<typeof lowerInto>;
  try {
    lowered = file.within(() => graph.asDefault(() => tidy(() => lowerInto(graph, file.bytes))));
  } catch (error) {
    graph.dispose();
    throw error;
  }
  const { signatures, tables, variables } = lowered;
  const { length } = graph.operations;
  const toMessage = () => {
    const graphDef = decodeMessage('GraphDef', graph.toGraphDef());
    // Leaves out what a user has added since.
    graphDef.node.length = length;
    return graphDef;
  };
  const model = new TfliteModel({ graph, toMessage }, options);
  model.signatures = signatures;
  model.initializer = tables?.name;
  return setUp(model, transfer, async () => {
    for (const target of [tables, variables]) if (target) await model.prepare(target);
  });
}
