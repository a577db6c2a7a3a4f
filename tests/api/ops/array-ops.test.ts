// Array, segment, sparse and ragged ops and their gradients, against what TensorFlow gave: eagerly,
// in a graph that knows every shape and integer, and in one that knows as little as it may.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { fixtureText } from '../support/fixtures.js';
import { range, sizeOf } from '../support/indexing.js';

interface Recorded {
  dtype: tl.DType;
  shape: number[];
  values: (number | string | boolean)[];
  sparse?: boolean;
}

interface Case {
  op: string;
  inputs: Record<string, Recorded | Recorded[]>;
  attrs: Record<string, number | string | boolean>;
  refused?: boolean;
  outputs: Recorded[];
  gradients: (Recorded | null)[] | null;
}

const cases = fixtureText('array-ops.jsonl')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line) as Case);

beforeAll(() => tl.init());

const isFloat = ({ dtype }: { dtype: tl.DType }) => dtype.includes('float');
const toTensor = ({ dtype, shape, values }: Recorded) => tl.tensor(values, { dtype, shape });
const counting = ({ dtype, shape }: Recorded) =>
  toTensor({ dtype, shape, values: range(sizeOf(shape)).map((i) => i + 1) });

/** Applies the case's op to `inputs`, which are in order with lists flattened. */
function apply({ op, inputs: recorded, attrs }: Case, inputs: tl.Tensor[]): tl.Tensor[] {
  const rest = [...inputs];
  const named = Object.entries(recorded).map(([name, value]) => [
    name,
    Array.isArray(value) ? rest.splice(0, value.length) : rest.shift(),
  ]);
  const result = tl.rawOps[op]({ ...Object.fromEntries(named), ...attrs });
  return result instanceof tl.Tensor ? [result] : [...(result as Iterable<tl.Tensor>)].flat();
}

/** What a case computes, in the order of `expectedOf`, and which gradients were sparse. */
interface Results {
  tensors: tl.Tensor[];
  sparse: boolean[];
}

type Differentiate = (ys: tl.Tensor[], xs: tl.Tensor[], weights: tl.Tensor[]) => tl.Gradient[];

function withGradients(
  c: Case,
  inputs: tl.Tensor[],
  outputs: tl.Tensor[],
  differentiate: Differentiate,
): Results {
  const sources = inputs.filter((_, i) => c.gradients?.[i]);
  if (sources.length === 0) return { tensors: outputs, sparse: [] };
  const weights = c.outputs.filter(isFloat).map(counting);
  const gradients = differentiate(outputs.filter(isFloat), sources, weights);
  return {
    tensors: [...outputs, ...gradients.map((gradient) => tl.convertToTensor(gradient!))],
    sparse: gradients.map((gradient) => gradient instanceof tl.IndexedSlices),
  };
}

function runEagerly(c: Case): Results {
  const inputs = Object.values(c.inputs).flat().map(toTensor);
  using tape = new tl.GradientTape();
  const outputs = tape.record(() => {
    tape.watch(inputs.filter(isFloat));
    return apply(c, inputs);
  });
  return withGradients(c, inputs, outputs, (ys, xs, outputGradients) =>
    tape.gradient(ys, xs, { outputGradients }),
  );
}

function runInGraph(c: Case, knowsAll: boolean): Results {
  using graph = new tl.Graph();
  const feeds: Record<string, tl.Tensor> = {};
  const toInput = (input: Recorded) => {
    const { dtype, shape, values } = input;
    if (knowsAll && !isFloat(input)) return tl.constant(values, { dtype, shape });
    const isDeclared = knowsAll || input === c.inputs.block_shape;
    const fed = tl.placeholder(dtype, { shape: isDeclared ? shape : null });
    feeds[fed.name] = toTensor(input);
    return fed;
  };
  const { tensors, sparse } = graph.asDefault(() => {
    const inputs = Object.values(c.inputs).flat().map(toInput);
    return withGradients(c, inputs, apply(c, inputs), (ys, xs, gradYs) =>
      tl.gradients(ys, xs, { gradYs }),
    );
  });
  using session = new tl.Session(graph);
  const computed = session.run(tensors, feeds);
  tensors.forEach(({ shape }, i) => tl.ensureShape(computed[i], shape));
  return { tensors: computed, sparse };
}

function expectRecorded(tensor: tl.Tensor, { dtype, shape, values }: Recorded): void {
  const found = dtype === 'string' ? [tensor.array()].flat(9) : [...tensor.data()].map(Number);
  const near = (value: unknown) => (dtype === 'string' ? value : expect.closeTo(Number(value), 5));
  expect([tensor.dtype, tensor.shape, found]).toEqual([dtype, shape, values.map(near)]);
}

describe.each([
  ['eagerly', runEagerly, true],
  ['with known shapes', (c: Case) => runInGraph(c, true), true],
  ['with unknown shapes', (c: Case) => runInGraph(c, false), false],
])('%s', (_, run, knowsAxes) => {
  test.each(cases)('$op, line %$', (c) =>
    tl.tidy(() => {
      if (c.refused) return expect(() => run(c)).toThrow(invalid(c.op));
      const { tensors, sparse } = run(c);
      const gradients = (c.gradients ?? []).filter((gradient) => gradient !== null);
      const expected = [...c.outputs, ...gradients];
      expect(tensors).toHaveLength(expected.length);
      tensors.forEach((tensor, i) => expectRecorded(tensor, expected[i]));
      // TensorFlow's gradient for ragged values is an IndexedSlices of all rows, which saves nothing.
      if (!knowsAxes || c.op === 'RaggedTensorToTensor') return;
      expect(sparse).toEqual(gradients.map((gradient) => gradient.sparse));
    }),
  );
});
