// Writes the contents of a model's tables into its GraphDef, so that it needs no init op or assets.

import { applyOp, type OpAttrs } from '../dispatch.js';
import { OpError } from '../errors.js';
import { tidy } from '../lifetime.js';
import { withDefaultGraph } from '../mode.js';
import type { GraphDef, NodeDef } from '../proto/messages.js';
import type { Session } from '../session.js';
import { allNodes, attrOf, constantNode, functionsOf, readAttr } from './node-defs.js';
import { NodeList } from './node-list.js';

const isTable = ({ op }: NodeDef) => /HashTable/.test(op);

/** The node that makes the table which `node` gives: itself, or one in the function that it calls. */
function tableOf(node: NodeDef, { library }: GraphDef): NodeDef | undefined {
  if (isTable(node)) return node;
  if (node.input.length > 0 || String(readAttr(node, 'Tout')) !== 'resource') return undefined;
  const [callee] = functionsOf(node);
  return library?.function
    .find(({ signature }) => signature!.name === callee?.name)
    ?.nodeDef.find(isTable);
}

function refuse({ name, op }: NodeDef): never {
  throw new OpError('UNIMPLEMENTED', `Cannot freeze a graph with node '${name}' (${op})`);
}

/** Each table becomes a fixed one, whose users wait for it to be filled from constants. */
export function freezeTables(graphDef: GraphDef, session: Session): void {
  const list = new NodeList(graphDef.node);
  for (const node of [...list.nodes]) {
    const table = tableOf(node, graphDef);
    if (!table) continue;
    if (!/^(Mutable)?HashTableV2$/.test(table.op)) refuse(table);
    const { key_dtype, value_dtype } = table.attr;
    const contents = tidy(() => {
      const handle = session.run(session.graph.tensor(node.name));
      const attrs = {
        Tkeys: readAttr(table, 'key_dtype'),
        Tvalues: readAttr(table, 'value_dtype'),
      };
      const read = () => applyOp('LookupTableExportV2', [handle], attrs as OpAttrs);
      const [keys, values] = withDefaultGraph(null, read);
      return [constantNode(`${node.name}/keys`, keys), constantNode(`${node.name}/values`, values)];
    }).map((constant) => list.addNode(constant));
    const shared_name = attrOf('string', `${node.name}/frozen`);
    const handle = list.add(`${node.name}/table`, 'HashTableV2', [], {
      key_dtype,
      value_dtype,
      shared_name,
    });
    const fill = list.add(`${node.name}/import`, 'LookupTableImportV2', [handle, ...contents], {
      Tin: key_dtype,
      Tout: value_dtype,
    });
    list.replace(node, 'Identity', [handle, `^${fill}`], { T: attrOf('type', 'resource') });
  }
}

/** Throws if state remains that a GraphDef cannot carry. Call it once unused functions are gone. */
export function requireFixedTables(graphDef: GraphDef): void {
  const own = new Set(graphDef.node);
  for (const node of allNodes(graphDef)) {
    if (/^LookupTable(Insert|Remove)/.test(node.op) || (isTable(node) && !own.has(node)))
      refuse(node);
  }
}
