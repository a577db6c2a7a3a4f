// Operators that run subgraphs.

import { invalidArgument } from '../../base/errors.js';
import type { Shape } from '../../base/shape.js';
import { cond, whileLoop } from '../../trace/control-flow.js';
import type { Tensor } from '../../values/tensor.js';
import type { FileTensor, Subgraph } from '../file/model-file.js';
import type { Call, Operators } from '../graph/call.js';
import type { Source, Value } from '../graph/value.js';
import { scalar } from './nodes.js';

const sourcesOf = (values: Value[]) => values.map(({ source }) => source);
const tensorsOf = (values: Value[]) => values.map(({ tensor }) => tensor);

/** A tensor may change its size in a loop, unless the file says that it keeps it. */
function invariantOf({ shape, dtype }: Tensor, declared: FileTensor[]): Shape {
  if (dtype === 'resource' || dtype === 'variant') return shape;
  if (!shape || declared.some((each) => each.shape?.length !== shape.length)) return null;
  const isKept = (size: number | null, axis: number) =>
    declared.every((each) => each.shape![axis] === size && (each.hasSureShape || size !== 1));
  return shape.map((size, axis) => (isKept(size, axis) ? size : null));
}

function loop(call: Call): Source[] {
  const { program, inputs } = call;
  const options = call.options({ condition: 'i32', body: 'i32' });
  const [condition, body] = [program.subgraph(options.condition), program.subgraph(options.body)];
  if (body.inputs.length !== inputs.length || body.outputs.length !== inputs.length)
    throw invalidArgument(`Its body must take and give ${inputs.length} tensors`);
  if (condition.outputs.length !== 1) throw invalidArgument('Its condition must give one tensor');

  // What the body only passes on is no loop variable, so that a weight stays a constant.
  const changing = [...inputs.keys()].filter((index) => body.inputs[index] !== body.outputs[index]);
  const withChanged = (changed: readonly Tensor[]) => {
    const all = sourcesOf(inputs);
    changing.forEach((index, place) => (all[index] = changed[place]));
    return all;
  };
  const initial = changing.map((index) => inputs[index].tensor);
  const shapeInvariants = changing.map((index, place) =>
    invariantOf(initial[place], [body.inputs[index], body.outputs[index]]),
  );
  const goesOn = (...now: Tensor[]) =>
    scalar(program.inline(condition, withChanged(now))[0].tensor);
  const step = (...now: Tensor[]) => {
    const next = program.inline(body, withChanged(now));
    return changing.map((index) => next[index].tensor);
  };
  const last = program.state.inOrder(() => whileLoop(goesOn, step, initial, { shapeInvariants }));
  return withChanged(last);
}

function conditional(call: Call): Tensor[] {
  const { program } = call;
  const { ifTrue, ifFalse } = call.options({ ifTrue: 'i32', ifFalse: 'i32' });
  const branch = (subgraph: Subgraph) => () =>
    tensorsOf(program.inline(subgraph, sourcesOf(call.inputs.slice(1))));
  const [first, second] = [ifTrue, ifFalse].map((index) => branch(program.subgraph(index)));
  const predicate = scalar(call.tensor(0));
  return program.state.inOrder(() => cond(predicate, first, second));
}

export const CONTROL_FLOW: Operators = {
  WHILE: loop,
  IF: conditional,
  CALL_ONCE(call) {
    call.program.runOnce(call.program.subgraph(call.options({ index: 'i32' }).index));
    return [];
  },
  STABLEHLO_COMPOSITE({ program, inputs, operator }) {
    const { decomposition } = operator.options.read({ name: 'unused', decomposition: 'i32' });
    return sourcesOf(program.inline(program.subgraph(decomposition), sourcesOf(inputs)));
  },
};
