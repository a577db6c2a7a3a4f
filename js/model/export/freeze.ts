// freeze: one GraphDef that holds a model's weights as constants.

import { runOp } from '../../values/dispatch.js';
import { describeValue, invalidArgument, OpError } from '../../base/errors.js';
import { tidy } from '../../values/lifetime.js';
import { withDefaultGraph } from '../../values/mode.js';
import { checkOptions } from '../../base/options.js';
import { encodeMessage } from '../../proto/codec.js';
import type { GraphDef, NodeDef } from '../../generated/messages.js';
import { isTraced, TracedExport, type ExportedFunction } from './export-traced.js';
import { freezeTables, requireFixedTables } from './freeze-tables.js';
import { freezeVariables } from './freeze-variables.js';
import { isVariableNode, type LoadedModel } from '../loaded-model.js';
import { ModelCall, type RunOptions } from '../model-call.js';
import { Model } from '../model.js';
import { constantNode, functionsByName, functionsOf, nodeNameOf } from '../node-defs.js';
import { forgetPlacement, refuseInternalOps, usePublicOps } from './public-ops.js';
import { DEFAULT_SIGNATURE } from '../signature.js';

function keepNeededNodes(graphDef: GraphDef, tensorNames: readonly string[]): void {
  const byName = new Map(graphDef.node.map((node) => [node.name, node]));
  const needed = new Set(tensorNames.map(nodeNameOf));
  for (const name of needed)
    for (const input of byName.get(name)?.input ?? []) needed.add(nodeNameOf(input));
  graphDef.node = graphDef.node.filter(({ name }) => needed.has(name));
}

function keepNeededFunctions(graphDef: GraphDef): void {
  const { node, library } = graphDef;
  if (!library) return;
  const byName = functionsByName(graphDef);
  const calledBy = (nodes: NodeDef[]) =>
    nodes.flatMap((each) => [each.op, ...functionsOf(each).map(({ name }) => name)]);
  const needed = new Set(calledBy(node));
  for (const name of needed)
    for (const callee of calledBy(byName.get(name)?.nodeDef ?? [])) needed.add(callee);
  library.function = [...needed].flatMap((name) => byName.get(name) ?? []);
  Object.assign(library, { gradient: [], registeredGradients: [] });
}

function freezeModel(model: LoadedModel, options: RunOptions): GraphDef {
  const { session, fetched, outputKeys } = new ModelCall(model, [], options);
  if (session !== model.session || fetched.length < outputKeys.length) {
    throw new OpError(
      'UNIMPLEMENTED',
      "freeze() takes only the outputs of the model's own nodes, not a variable or a tensor inside " +
        'a function. Trace a function that runs the model with those outputs, and freeze that',
    );
  }
  const graphDef = model.file.toMessage();
  keepNeededNodes(
    graphDef,
    fetched.map(({ name }) => name),
  );
  const constants = new Map<string, NodeDef>();
  for (const { name } of graphDef.node) {
    const node = model.graph.operation(name);
    if (!isVariableNode(node)) continue;
    const read = () =>
      runOp('ReadVariableOp', [model.variableOf(node).handle], {
        dtype: node.attr('dtype') as string,
      });
    constants.set(
      name,
      tidy(() => constantNode(name, read())),
    );
  }
  freezeVariables(graphDef, constants);
  freezeTables(graphDef, (name) => model.session.run(model.graph.tensor(name)));
  return graphDef;
}

function freezeTraced(traced: ExportedFunction): GraphDef {
  const exported = new TracedExport({ [DEFAULT_SIGNATURE]: traced }, { isScoped: false });
  const { graphDef, signatures, variables } = exported;
  const { inputs, outputs } = signatures[DEFAULT_SIGNATURE];
  keepNeededNodes(
    graphDef,
    [...Object.values(inputs), ...Object.values(outputs)].map(({ name }) => name),
  );
  freezeVariables(
    graphDef,
    new Map(
      [...variables].map(([variable, name]) => [
        name,
        tidy(() => constantNode(name, variable.read())),
      ]),
    ),
  );
  exported.embedTables();
  return graphDef;
}

/**
 * A binary GraphDef that computes what a model's signature or a traced function does, with the
 * variables' current values as constants. A model's tensors keep their names; a function's inputs
 * and outputs are named by their keys. Whatever updates a variable cannot be frozen.
 *
 * @example
 * await writeFile('frozen.pb', tl.freeze(model, { signature: 'serving_default' }));
 */
export function freeze(
  source: Model | ExportedFunction,
  options: RunOptions = {},
): Uint8Array<ArrayBuffer> {
  const isModel = source instanceof Model;
  if (!isModel && !isTraced(source)) {
    throw invalidArgument(
      `freeze() needs a model or a function from trace(), but was given ${describeValue(source)}`,
    );
  }
  checkOptions('freeze()', options, ...(isModel ? (['signature', 'outputs'] as const) : []));
  const graphDef = withDefaultGraph(null, () =>
    isModel ? freezeModel(source.loaded, options) : freezeTraced(source),
  );
  keepNeededFunctions(graphDef);
  requireFixedTables(graphDef);
  usePublicOps(graphDef);
  if (!isModel) refuseInternalOps(graphDef);
  forgetPlacement(graphDef);
  return encodeMessage('GraphDef', Object.assign(graphDef, { debugInfo: undefined }));
}
