// Tells the core how to call the `tf.custom_gradient` functions that a SavedModel holds.

import { checked, core } from '../../wasm/module.js';
import { Reply, request } from '../../values/wire.js';
import type { Graph } from '../../values/graph.js';
import type { SavedObjectGraph, StructuredValue } from '../../generated/messages.js';

/** A tensor of a library function, or of the graph itself if the function's name is empty. */
type Capture = [functionName: string, tensor: string];

/** What the object graph is asked about. */
export interface SavedObjects {
  readonly objects: SavedObjectGraph;
  /** The name of the node that gives the handle of the variable with that id. */
  variableNode(id: number): string | undefined;
}

function itemsOf(value: StructuredValue | undefined): StructuredValue[] {
  const kind = value?.kind;
  return kind?.case === 'listValue' || kind?.case === 'tupleValue' ? kind.value.values : [];
}

/** How many tensors make a gradient. */
function countParts({ kind }: StructuredValue): number {
  if (kind.case !== 'typeSpecValue') return kind.case === 'tensorSpecValue' ? 1 : 0;
  const [, , , denseShapeDType] = itemsOf(kind.value.typeState);
  return denseShapeDType?.kind.case === 'noneValue' ? 2 : 3;
}

/** The core finds no tensor with an empty name, and then refuses the gradient. */
function captureOf(id: number, saved: SavedObjects): Capture {
  const kind = saved.objects.nodes[id]?.kind;
  if (kind?.case === 'capturedTensor') return [kind.value.concreteFunction, kind.value.name];
  return ['', kind?.case === 'constant' ? kind.value.operation : (saved.variableNode(id) ?? '')];
}

/** `readObjects` is called only if the graph has such functions. */
export function addSavedGradients(graph: Graph, readObjects: () => SavedObjects | undefined): void {
  const address = core().registeredGradients?.(graph.native);
  if (address === undefined) return;
  const reply = new Reply(address);
  const registered = reply.list(() => [reply.text(), reply.text()]);
  const saved = registered.length > 0 && readObjects();
  if (!saved) return;
  for (const [name, functionName] of registered) {
    if (!Object.hasOwn(saved.objects.concreteFunctions, functionName)) continue;
    const { boundInputs, outputSignature } = saved.objects.concreteFunctions[functionName];
    const captures = boundInputs.map((id) => captureOf(id, saved));
    const gradients = itemsOf(outputSignature);
    const writer = request().text(name).text(functionName).number(captures.length);
    for (const [owner, tensor] of captures) writer.text(owner).text(tensor);
    writer.number(gradients.length);
    for (const gradient of gradients) writer.number(countParts(gradient));
    checked(core().addSavedGradient(graph.native));
  }
}
