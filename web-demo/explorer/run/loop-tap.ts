// Values inside TensorFlow 1's loops, which have no body to step through. A node that records its input
// is added to the graph, and the loop is run for that.

import * as tl from 'tensorloom';

export const TAP = 'ExplorerTap';

const isEnter = ({ type }: tl.Operation) => /^(Ref)?Enter$/.test(type);
const sourcesOf = (op: tl.Operation) => [
  ...op.inputs.map((input) => input.op),
  ...op.controlInputs,
];

/** How many loops a node's outputs are in. All that it waits for is in one, so any way back will do. */
function depthOf(op: tl.Operation | undefined): number {
  let depth = 0;
  for (; op; op = sourcesOf(op).find(({ type }) => !type.endsWith('NextIteration'))) {
    if (isEnter(op)) depth++;
    if (/^(Ref)?Exit$/.test(op.type)) depth--;
  }
  return depth;
}

/** What enters the outermost loop around a tensor. Nothing if it is in no loop. */
export function loopInputsOf({ op }: tl.Tensor): tl.Tensor[] {
  const isOutermostEnter = (each: tl.Operation) => isEnter(each) && depthOf(each) === 1;
  if (depthOf(op) === 0 || isOutermostEnter(op)) return [];
  const reached = new Set([op]);
  const entering = new Set<tl.Tensor>();
  for (const each of reached) {
    if (isOutermostEnter(each)) entering.add(each.inputs[0]);
    else for (const source of sourcesOf(each)) reached.add(source);
  }
  return [...entering];
}

let listener: ((value: tl.Tensor) => void) | undefined;
let addTap: ReturnType<typeof tl.registerOp> | undefined;

function registerTap() {
  const def = tl.OpDef.fromText(`
    name: "${TAP}" is_stateful: true
    input_arg { name: "value" type_attr: "T" } attr { name: "T" type: "type" }`);
  return tl.registerOp(def, { kernel: ([value]) => listener!(value) });
}

/** Runs the loop, and shows `listen` the tensor in each pass, until that returns false. */
export async function tap(
  tensor: tl.Tensor,
  feeds: Map<tl.Tensor, tl.Tensor>,
  listen: (value: tl.Tensor) => boolean,
): Promise<void> {
  const { graph } = tensor.op;
  // Only a `Merge` may follow it, and it hands its input on.
  const value = tensor.op.type.endsWith('NextIteration') ? tensor.op.inputs[0] : tensor;
  graph.asDefault(() => (addTap ??= registerTap())({ value }));
  const enough = new AbortController();
  listener = (seen) => {
    if (!enough.signal.aborted && !listen(seen)) enough.abort();
  };
  using session = new tl.Session(graph);
  await session
    .runAsync(graph.operations.at(-1)!, feeds, { signal: enough.signal })
    .catch((error: unknown) => {
      if (!enough.signal.aborted) throw error;
    });
}
