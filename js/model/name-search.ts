// What a name may mean if it is no tensor's full name, and otherwise what to say about it.

import { core } from '../wasm/module.js';
import { invalidArgument, OpError } from '../base/errors.js';
import { ancestorsOf } from '../values/ancestors.js';
import { functionBodies } from '../values/function-body.js';
import type { Graph } from '../values/graph.js';
import type { Operation } from '../values/operation.js';
import type { Tensor } from '../values/tensor.js';
import { nodesAround } from './opened-calls.js';

interface NamedNode {
  /** The full name, and then the name within each function around it. */
  readonly names: readonly string[];
  readonly type: string;
  readonly numOutputs: number;
  /** The outermost loop or conditional that it is inside. */
  readonly control?: NamedNode;
}

// Calls within calls can multiply without bound.
const MAX_NODES = 100_000;
const MAX_DEPTH = 32;
const MAX_LISTED = 5;
const MIN_LIKENESS = 0.4;

function bodiesOf(node: Operation) {
  try {
    return functionBodies(node);
  } catch (error) {
    // A broken function has no tensors to offer.
    if (error instanceof OpError) return [];
    throw error;
  }
}

/** The nodes, and those of the functions that they call. */
function listNodes(
  nodes: Iterable<Operation>,
  prefixes = [''],
  control?: NamedNode,
  listed: NamedNode[] = [],
): NamedNode[] {
  for (const node of nodes) {
    // An argument's placeholder is called `_name/0`, and is its caller's tensor in a plain call.
    const isArgument = prefixes.length > 1 && /^_.*\/0$/.test(node.name);
    if (isArgument && !control) continue;
    const own = isArgument ? node.name.slice(1, -2) : node.name;
    const names = prefixes.map((prefix) => prefix + own);
    const named = { names, type: node.type, numOutputs: node.outputs.length, control };
    if (listed.push(named) > MAX_NODES || prefixes.length > MAX_DEPTH) continue;
    const isPlain = core().isPlainCall(node.native);
    bodiesOf(node).forEach(({ attr, graph }, index) => {
      const part = isPlain ? '' : attr === 'branches' ? `branch_${index}/` : `${attr}/`;
      const inner = [...names.map((name) => `${name}/${part}`), ''];
      listNodes(graph.operations, inner, control ?? (isPlain ? undefined : named), listed);
      graph.dispose();
    });
  }
  return listed;
}

const IN_LOOP = 'a loop, so it has no single value';

const insideError = (name: string, where: string, instead: string) =>
  invalidArgument(`The tensor '${name}' is inside ${where}. Use ${instead} instead`);

/** Throws for a tensor of a first-generation loop, whose nodes lie among the graph's others. */
export function requireOutsideLoops({ op, name }: Tensor): void {
  let depth = 0;
  // All that a node waits for is in one loop, so any one way back will do.
  for (let node: Operation | undefined = op; node;) {
    if (/^(Ref)?Exit$/.test(node.type)) depth--;
    if (/^(Ref)?Enter$/.test(node.type) && node !== op) depth++;
    if (depth > 0) throw insideError(name, IN_LOOP, "one of the loop's Exit nodes");
    const sources: Operation[] = [...node.inputs.map((input) => input.op), ...node.controlInputs];
    node = sources.find(({ type }) => !type.endsWith('NextIteration'));
  }
}

const pairsOf = (text: string) =>
  new Set(Array.from(` ${text}`, (_, at) => ` ${text} `.slice(at, at + 2).toLowerCase()));

/** The names that have the most pairs of letters in common with `wanted`, whole or in their end. */
function nearest(nodes: readonly NamedNode[], wanted: string): string[] {
  const pairs = pairsOf(wanted);
  const likeness = (name: string) => {
    const own = [...pairsOf(name)];
    return (2 * own.filter((pair) => pairs.has(pair)).length) / (own.length + pairs.size);
  };
  return nodes
    .filter(({ control, numOutputs }) => !control && numOutputs > 0)
    .map(({ names }) => {
      const parts = names.at(-1)!.split('/');
      const [whole, part] = [names, parts].map((each) => Math.max(...each.map(likeness)));
      return { name: names[0], score: Math.max(whole, (part + likeness(parts.join('/'))) / 2) };
    })
    .filter(({ score }) => score >= MIN_LIKENESS)
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_LISTED)
    .map(({ name }) => name);
}

/**
 * The full name of the one tensor that is called `name` within a function that `roots` need. If no
 * node is, it throws what `notFound` makes of the nearest names.
 */
export function searchInside(
  graph: Graph,
  roots: readonly Operation[],
  name: string,
  notFound: (nearest: string[]) => OpError,
): string {
  const wanted = name.replace(/:\d+$/, '');
  const needed = ancestorsOf([...roots, ...nodesAround(graph, `${wanted}/`)]);
  const nodes = listNodes([...needed].sort((a, b) => a.id - b.id));
  const exact = nodes.find(({ names }) => names[0] === wanted);
  const found = exact ? [exact] : nodes.filter(({ names }) => names.includes(wanted));
  if (found.length === 0) throw notFound(nearest(nodes, wanted));
  const [{ names, type, numOutputs, control }] = found;
  if (control && found.every((each) => each.control)) {
    const where = /(If|Case)$/.test(control.type) ? 'a branch, which a run may not take' : IN_LOOP;
    const node = `the ${control.type} node '${control.names[0]}'`;
    throw insideError(name, where, `an input or an output of ${node}`);
  }
  if (found.length > 1) {
    const listed = found.slice(0, MAX_LISTED).map((each) => `'${each.names[0]}'`);
    throw invalidArgument(
      `${found.length} nodes inside functions are named '${wanted}'. ` +
        `Give the full name, such as ${listed.join(' or ')}`,
    );
  }
  const index = Number(name.slice(wanted.length + 1));
  if (index < numOutputs) return `${names[0]}:${index}`;
  throw invalidArgument(
    `There is no tensor '${name}': that ${type} node has ${numOutputs} output${numOutputs === 1 ? '' : 's'}`,
  );
}
