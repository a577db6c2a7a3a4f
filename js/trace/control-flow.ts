// Conditionals and loops that depend on tensors, and so work under `trace` and in graphs too.

import { checked, core } from '../wasm/module.js';
import { Reply, request } from '../values/wire.js';
import { constant } from '../ops/creation.js';
import { requireUsable, runOp, type NameOption, type Operand } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import type { Graph } from '../values/graph.js';
import { collect, tidy } from '../values/lifetime.js';
import { track } from '../values/tidy-scope.js';
import { graphBeingBuilt, traceInto } from '../values/mode.js';
import { toTensor } from '../values/operand.js';
import type { PlainValue } from '../base/plain-value.js';
import { nameScope } from '../values/scopes.js';
import { formatShape, Tensor, type Shape } from '../values/tensor.js';
import { isScalar, resultsIn } from './function-results.js';
import { describeStructure, flatten, leavesOf, mapLeaves, pack } from './nest.js';
import { Variable } from '../variables/variable.js';
import { checkOptions } from '../base/options.js';

function requireFunctions(caller: string, ...functions: unknown[]): void {
  for (const fn of functions) {
    if (typeof fn === 'function') continue;
    throw invalidArgument(`${caller} needs functions, but was given ${describeValue(fn)}`);
  }
}

/** Call it inside a `tidy`. */
function toPredicate(value: Operand, caller: string): Tensor {
  const predicate = toTensor(value, 'bool', `The predicate of ${caller}`);
  requireUsable(predicate, caller);
  if (predicate.dtype === 'bool' && (predicate.rank ?? 0) === 0) return predicate;
  throw invalidArgument(
    `The predicate of ${caller} must be a bool scalar, ` +
      `but is ${predicate.dtype} of shape ${formatShape(predicate.shape)}`,
  );
}

const isTrue = (predicate: () => Operand, caller: string) =>
  tidy(() => toPredicate(predicate(), caller).array() as boolean);

/** Plain numbers and variables as tensors. */
function toTensors(value: unknown): unknown {
  return mapLeaves(value, (leaf) => {
    if (leaf instanceof Variable) return leaf.read();
    return isScalar(leaf) ? constant(leaf as PlainValue) : leaf;
  });
}

function requireSameStructure(a: unknown, b: unknown, what: string): void {
  const [first, second] = [a, b].map((each) => describeStructure(each));
  if (first !== second) throw invalidArgument(`${what} differ: ${first} and ${second}`);
}

/** Only tensors pass through a node, so anything else must be the very same on both sides. */
function requireSameButTensors(a: unknown, b: unknown, what: string): void {
  requireSameStructure(a, b, what);
  const others = leavesOf(b);
  leavesOf(a).forEach((leaf, index) => {
    if (leaf instanceof Tensor || Object.is(leaf, others[index])) return;
    throw invalidArgument(
      `${what} differ in ${describeValue(leaf)}, which a graph cannot carry. ` +
        'Use tensors, alone or in arrays and plain objects',
    );
  });
}

function addIf(graph: Graph, predicate: Operand, functions: (() => unknown)[]): unknown {
  const selector = toPredicate(predicate, 'cond()');
  const builder = checked(core().IfBuilder.create(graph.native));
  try {
    const [first, second] = functions.map((fn, index) => {
      const branch = graph.nest(builder.graph(index));
      const results = traceInto(branch, () => resultsIn(branch, fn(), { numbers: true }));
      branch.finishBody();
      return results;
    });
    requireSameButTensors(first, second, 'The results of the branches of cond()');
    const results = [flatten(first), flatten(second)];
    request().tensor(selector).tensors(results[0]).tensors(results[1]);
    return pack(first, new Reply(builder.finish()).tensors());
  } finally {
    builder.delete();
  }
}

/**
 * The result of `ifTrue` or of `ifFalse`; only one of them runs. In a graph both are called once, and
 * must return the same arrangement of tensors, with the same dtypes.
 *
 * @example
 * tl.cond(tl.greater(x, 0), () => tl.sqrt(x), () => tl.zerosLike(x));
 */
export function cond<Result>(
  predicate: Operand,
  ifTrue: () => Result,
  ifFalse: () => Result,
  options: NameOption = {},
): Result {
  const { name = 'cond' } = checkOptions('cond()', options);
  requireFunctions('cond()', ifTrue, ifFalse);
  const graph = graphBeingBuilt();
  if (!graph) return toTensors(isTrue(() => predicate, 'cond()') ? ifTrue() : ifFalse()) as Result;
  return nameScope(name, () => tidy(() => addIf(graph, predicate, [ifTrue, ifFalse]))) as Result;
}

type LoopFunction<Result> = (...values: unknown[]) => Result;

const LOOP_VARIABLES = 'The loop variables and the results of the body of whileLoop()';

function runLoop(
  condition: LoopFunction<Operand>,
  body: LoopFunction<unknown>,
  initial: unknown[],
) {
  let [values, owned] = collect(() => toTensors(initial) as unknown[]);
  try {
    while (isTrue(() => condition(...values), 'whileLoop()')) {
      const [next, made] = collect(() => toTensors(body(...values)) as unknown[]);
      owned = [...owned, ...made];
      requireSameStructure(values, next, LOOP_VARIABLES);
      const live = new Set(flatten((values = next)));
      for (const tensor of owned) if (!live.has(tensor)) tensor.dispose();
      owned = owned.filter((tensor) => live.has(tensor));
    }
    return values;
  } finally {
    owned.forEach(track);
  }
}

function addLoop(
  graph: Graph,
  [condition, body]: [LoopFunction<Operand>, LoopFunction<unknown>],
  initial: unknown[],
  shapeInvariants: WhileLoopOptions['shapeInvariants'],
): unknown {
  const start = resultsIn(graph, initial, { numbers: true });
  const builder = checked(core().LoopBuilder.create(graph.native));
  try {
    const graphs = [0, 1].map((index) => graph.nest(builder.graph(index)));
    const variables = flatten(start).map((value, index) => {
      const invariant = shapeInvariants?.[index];
      const shape = invariant === undefined ? value.shape : invariant;
      request().tensor(value).shape(shape, 'A shape invariant');
      const reply = new Reply(builder.addVariable());
      return [reply.tensor(), reply.tensor()];
    });
    const [inCondition, inBody] = [0, 1].map((side) => variables.map((pair) => pair[side]));
    const predicate = traceInto(graphs[0], () =>
      toPredicate(condition(...(pack(start, inCondition) as unknown[])), 'whileLoop()'),
    );
    const results = traceInto(graphs[1], () => {
      const next = resultsIn(graphs[1], body(...(pack(start, inBody) as unknown[])), {
        numbers: true,
      });
      requireSameButTensors(start, next, LOOP_VARIABLES);
      return flatten(next).map((value, index) => keepingShape(value, inBody[index].shape));
    });
    for (const each of graphs) each.finishBody();
    request().tensor(predicate).tensors(results);
    return pack(start, new Reply(builder.finish()).tensors());
  } finally {
    builder.delete();
  }
}

/** Later nodes rely on a loop variable's shape, so what is not known to hold is checked as it runs. */
function keepingShape(value: Tensor, invariant: Shape): Tensor {
  const { shape } = value;
  const isSure = invariant?.every((size, axis) => size === null || shape?.[axis] != null) ?? true;
  if (isSure && (shape !== null || invariant === null)) return value;
  return runOp('EnsureShape', [value], { shape: invariant });
}

/** The options of `whileLoop`. */
export interface WhileLoopOptions extends NameOption {
  /**
   * In a graph, each tensor keeps its initial shape. To let one change, give its shape here, in the
   * order of the tensors, with `null` for what varies.
   */
  shapeInvariants?: readonly (Readonly<Shape> | undefined)[];
}

/** Plain numbers and variables become tensors. */
type LoopValues<Initial> = {
  -readonly [I in keyof Initial]: Initial[I] extends number | boolean | bigint | Variable
    ? Tensor
    : Initial[I];
};

/**
 * Replaces the loop variables with what `body` returns for as long as `condition` holds, and returns
 * the last ones. Plain numbers become tensors, as by `constant`. Eagerly, each iteration's other
 * tensors are freed.
 *
 * @example
 * const [, power] = tl.whileLoop((i) => tl.less(i, 3), (i, y) => [tl.add(i, 1), tl.mul(y, x)], [0, x]);
 */
export function whileLoop<const Initial extends readonly unknown[]>(
  condition: (...values: LoopValues<Initial>) => Operand,
  body: (...values: LoopValues<Initial>) => Readonly<LoopValues<Initial>> | readonly Tensor[],
  initial: Initial,
  options: WhileLoopOptions = {},
): LoopValues<Initial> {
  const { name = 'while', shapeInvariants } = checkOptions(
    'whileLoop()',
    options,
    'shapeInvariants',
  );
  requireFunctions('whileLoop()', condition, body);
  if (!Array.isArray(initial)) {
    throw invalidArgument(`The loop variables must be an array, but are ${describeValue(initial)}`);
  }
  const functions = [condition, body] as unknown as [LoopFunction<Operand>, LoopFunction<unknown>];
  const graph = graphBeingBuilt();
  const loop = () =>
    graph ? addLoop(graph, functions, initial, shapeInvariants) : runLoop(...functions, initial);
  return nameScope(name, () => tidy(loop)) as LoopValues<Initial>;
}
