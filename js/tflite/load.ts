// Loads a .tflite file, by lowering its operators to a graph.

import { spellQuantizedOps } from '../model/export/spell-quantized.js';
import { GraphFile, type GraphSource } from '../model/graph-file.js';
import { fetchDecoderFor } from '../model/load/code-for-ops.js';
import { GraphModel } from '../model/load/graph-model.js';
import { setUp, type LoadContext } from '../model/load/loader.js';
import type { MainFile } from '../model/load/main-file.js';
import type { LoadedModel } from '../model/loaded-model.js';
import { decodeMessage, encodeMessage } from '../proto/codec.js';
import { setQuantizedOpSpeller } from '../registry/quantized-ops.js';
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
  try {
    const signatures = addSignatures(file, lowering);
    lowering.addSetUp();
    const tables = group(lowering.state.tableSetUp, 'init_all_tables');
    const ops = file.subgraphs.flatMap(({ operators }) =>
      operators.map(({ name }) => name.replace(/^Flex/, '')),
    );
    return { signatures, ops, tables, variables: group(lowering.state.variableSetUp, 'init') };
  } finally {
    lowering.constants.dispose();
  }
}

/** Takes the graph over. The private ops have no shaders, and the public ones that spell them do. */
function forShaders(source: GraphSource): GraphSource {
  const graphDef = source.toMessage();
  if (!spellQuantizedOps(graphDef)) return source;
  source.graph.dispose();
  return GraphFile.import(encodeMessage('GraphDef', graphDef));
}

export function load(file: MainFile, { transfer, options }: LoadContext): Promise<LoadedModel> {
  setQuantizedOpSpeller(spellQuantizedOps);
  const graph = new Graph();
  let lowered: ReturnType<typeof lowerInto>;
  try {
    lowered = file.within(() => graph.asDefault(() => tidy(() => lowerInto(graph, file.bytes))));
  } catch (error) {
    graph.dispose();
    throw error;
  }
  const { signatures } = lowered;
  const [tables, variables] = [lowered.tables?.name, lowered.variables?.name];
  const { length } = graph.operations;
  const toMessage = () => {
    const graphDef = decodeMessage('GraphDef', graph.encodeAsItIs());
    // Leaves out what a user has added since.
    graphDef.node.length = length;
    return graphDef;
  };
  const source = { graph, toMessage };
  const model = new TfliteModel(options.device === 'webgpu' ? forShaders(source) : source, options);
  model.signatures = signatures;
  model.initializer = tables;
  return setUp(model, transfer, async () => {
    await transfer.until(fetchDecoderFor(lowered.ops));
    for (const name of [tables, variables]) {
      if (name) await model.prepare(model.graph.operation(name));
    }
  });
}
