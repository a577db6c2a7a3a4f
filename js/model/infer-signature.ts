// Works out the inputs and outputs of a graph that does not name them.

import { ancestorsOf } from '../values/ancestors.js';
import type { Operation } from '../values/operation.js';
import type { Tensor } from '../values/tensor.js';
import { describeTensor, type Signature } from './signature.js';

// An input pipeline is replaced by feeding what comes out of it.
const INPUT_OP = /^(Placeholder(V2)?|IteratorGetNext(Sync)?|QueueDequeue(Many|UpTo)?(V2)?)$/;
// What only serves training, saving or logging, and so does all that follows it.
const HOUSEKEEPING_OP = /^(Save|Restore|ShardedFile|Assign|(Resource)?(Sparse)?Apply)|Summary/;
const HOUSEKEEPING_NAME = /(^|\/)(gradients|save|report_uninitialized_\w+)(_\d+)?\//;
// Their further outputs are for gradients or control flow.
const FIRST_OUTPUT_ONLY = /^(FusedBatchNorm|Merge$|(Sparse)?SoftmaxCrossEntropy)/;

const isInput = (tensor: Tensor) => INPUT_OP.test(tensor.op.type);

/** The inputs that `outputs` need, in the graph's order. */
export function neededInputs(outputs: readonly Tensor[], isFed = (_: Tensor) => false): Tensor[] {
  const stopsAt = (tensor: Tensor) => isFed(tensor) || isInput(tensor);
  const computed = outputs.filter((output) => !stopsAt(output)).map(({ op }) => op);
  const used = [...ancestorsOf(computed, stopsAt)].flatMap(({ inputs }) => inputs);
  return [...new Set([...outputs, ...used])]
    .filter((tensor) => isInput(tensor) && !isFed(tensor))
    .sort((a, b) => a.op.id - b.op.id || a.valueIndex - b.valueIndex);
}

/** What building a conditional or a loop leaves unused. */
function isControlLeftover(node: Operation): boolean {
  if (/^(Ref)?(Switch|Enter|NextIteration)$/.test(node.type)) return true;
  return (
    node.type === 'Identity' &&
    (node.inputs[0].op.type === 'Switch' || /\/pred_id$/.test(node.name))
  );
}

function resultsOf(node: Operation): Tensor[] {
  const outputs = FIRST_OUTPUT_ONLY.test(node.type) ? node.outputs.slice(0, 1) : node.outputs;
  return outputs.filter(({ dtype }) => dtype !== 'resource' && dtype !== 'variant');
}

/** The results that nothing else uses. */
export function finalResults(nodes: readonly Operation[]): Tensor[] {
  const housekeeping = new Set<Operation>();
  const fromInputs = new Set<Operation>();
  const used = new Set<Operation>();
  for (const node of nodes) {
    const { type } = node;
    const sources = [...node.inputs.map(({ op }) => op), ...node.controlInputs];
    if (
      HOUSEKEEPING_OP.test(type) ||
      HOUSEKEEPING_NAME.test(node.name) ||
      sources.some((source) => housekeeping.has(source))
    ) {
      housekeeping.add(node);
    } else if (type !== 'NoOp') {
      for (const source of sources) used.add(source);
    }
    if (INPUT_OP.test(type) || sources.some((source) => fromInputs.has(source)))
      fromInputs.add(node);
  }
  let ends = nodes.filter(
    (node) =>
      !used.has(node) &&
      !housekeeping.has(node) &&
      !isControlLeftover(node) &&
      resultsOf(node).length > 0,
  );
  const preferences = [
    (node: Operation) => !INPUT_OP.test(node.type),
    (node: Operation) => fromInputs.has(node),
    (node: Operation) => node.type !== 'Exit' && node.type !== 'Const',
  ];
  for (const isPreferred of preferences)
    if (ends.some(isPreferred)) ends = ends.filter(isPreferred);
  return ends.flatMap(resultsOf);
}

/** Keyed by the tensors' names. */
export function signatureFor(outputs: Tensor[]): Signature {
  const byName = (tensors: Tensor[]) =>
    Object.fromEntries(tensors.map((tensor) => [tensor.name, describeTensor(tensor)]));
  return { inputs: byName(neededInputs(outputs)), outputs: byName(outputs) };
}
