// Writes the contents of tables into a GraphDef, so that it needs no assets.

import { applyOp, type OpAttrs } from '../../values/dispatch.js';
import { OpError } from '../../base/errors.js';
import { tidy } from '../../values/lifetime.js';
import { withDefaultGraph } from '../../values/mode.js';
import type { FunctionDef, GraphDef, NodeDef } from '../../generated/messages.js';
import { opDoes } from '../../registry/op-effects.js';
import type { Tensor } from '../../values/tensor.js';
import {
  allNodes,
  attrOf,
  constantNode,
  functionsByName,
  functionsOf,
  readAttr,
  requireAttr,
} from '../node-defs.js';
import { NodeList } from './node-list.js';

const isTable = ({ op }: NodeDef) => opDoes(op, 'opens', 'table');

/** The node that makes the table which `node` gives: itself, or one in a function that it calls. */
function tableOf(node: NodeDef, functions: ReadonlyMap<string, FunctionDef>): NodeDef | undefined {
  const candidates = new Set([node]);
  for (const each of candidates) {
    if (isTable(each)) return each;
    if (each.input.length > 0 || String(readAttr(each, 'Tout')) !== 'resource') continue;
    for (const inner of functions.get(functionsOf(each)[0]?.name)?.nodeDef ?? [])
      candidates.add(inner);
  }
  return undefined;
}

function refuse({ name, op }: NodeDef): never {
  throw new OpError(
    'UNIMPLEMENTED',
    `Cannot fix the contents of the table that node '${name}' (${op}) uses`,
  );
}

/**
 * Each table becomes a fixed one, and its users wait for it to be filled from constants. With an
 * `initializer`, only that waits. `handleOf` gives the table that the node of that name stands for.
 */
export function freezeTables(
  graphDef: GraphDef,
  handleOf: (name: string) => Tensor,
  initializer?: NodeDef,
): void {
  const list = new NodeList(graphDef.node);
  const functions = functionsByName(graphDef);
  for (const node of [...list.nodes]) {
    const table = tableOf(node, functions);
    if (!table) continue;
    if (!/^(Mutable)?HashTableV2$/.test(table.op)) refuse(table);
    const [Tin, Tout] = ['key_dtype', 'value_dtype'].map((name) =>
      requireAttr(table, name, 'type'),
    );
    const attrs = { Tkeys: readAttr(table, 'key_dtype'), Tvalues: readAttr(table, 'value_dtype') };
    const read = () => applyOp('LookupTableExportV2', [handleOf(node.name)], attrs as OpAttrs);
    const contents = tidy(() => {
      const [keys, values] = withDefaultGraph(null, read);
      return [constantNode(`${node.name}/keys`, keys), constantNode(`${node.name}/values`, values)];
    }).map((constant) => list.addNode(constant));
    const handle = list.add(`${node.name}/table`, 'HashTableV2', [], {
      key_dtype: Tin,
      value_dtype: Tout,
      shared_name: attrOf('string', `${node.name}/frozen`),
    });
    const fill = list.add(`${node.name}/import`, 'LookupTableImportV2', [handle, ...contents], {
      Tin,
      Tout,
    });
    list.replace(node, 'Identity', [handle], { T: attrOf('type', 'resource') });
    (initializer ?? node).input.push(`^${fill}`);
  }
}

/** Throws if state remains that a GraphDef cannot carry. Call it once unused functions are gone. */
export function requireFixedTables(graphDef: GraphDef): void {
  const own = new Set(graphDef.node);
  for (const node of allNodes(graphDef)) {
    if (opDoes(node.op, 'updates', 'table') || (isTable(node) && !own.has(node))) refuse(node);
  }
}
