// Math, linalg and signal ops, and their gradients, against values recorded from TensorFlow. Each
// runs eagerly, and in graphs that know the inputs' ranks only, or nothing.

import { gunzipSync } from 'node:zlib';

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { fixtureBytes } from '../support/fixtures.js';

beforeAll(() => tl.init());

interface Recorded {
  dtype: tl.DType;
  shape: number[];
  data: string;
}

interface Case {
  op: string;
  attrs: Record<string, unknown>;
  inputs: Recorded[];
  outputs?: Recorded[];
  upstream?: Recorded;
  gradients?: (Recorded | null)[];
}

const TOLERANCES: Partial<Record<tl.DType, number>> = {
  float32: 1e-5,
  complex64: 1e-5,
  float64: 1e-10,
  complex128: 1e-10,
};

const cases = gunzipSync(fixtureBytes('math-cases.jsonl.gz'))
  .toString()
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line) as Case);

function decode({ dtype, shape, data }: Recorded): tl.Tensor {
  const bytes = Uint8Array.from(Buffer.from(data, 'base64'));
  return tl.Tensor.fromBytes(dtype === 'string' ? [bytes] : bytes, { dtype, shape });
}

const isInexact = ({ dtype }: { dtype: tl.DType }) => dtype in TOLERANCES;

function apply({ op, attrs }: Case, inputs: tl.Tensor[]): tl.Tensor[] {
  const names = tl.opDef(op).inputArg.map((argument) => argument.name);
  const named = ['Einsum', 'AddN'].includes(op)
    ? { inputs }
    : Object.fromEntries(names.map((name, i) => [name, inputs[i]]));
  const ops = tl.rawOps as unknown as Record<string, (args: object) => object>;
  const result = ops[op]({ ...named, ...attrs });
  return result instanceof tl.Tensor ? [result] : (Object.values(result) as tl.Tensor[]);
}

/** The outputs, and then the gradients. */
function runEagerly(each: Case): tl.Gradient[] {
  const inputs = each.inputs.map(decode);
  if (!each.upstream) return apply(each, inputs);
  using tape = new tl.GradientTape();
  const sources = inputs.filter(isInexact);
  tape.watch(sources);
  const outputs = tape.record(() => apply(each, inputs));
  const outputGradients = decode(each.upstream);
  return [...outputs, ...tape.gradient(outputs.at(-1)!, sources, { outputGradients })];
}

function runInGraph(each: Case, knowsRanks: boolean): tl.Gradient[] {
  using graph = new tl.Graph();
  const feeds: Record<string, tl.Tensor> = {};
  const feed = (value: Recorded) => {
    if (knowsRanks && value.dtype === 'int32') return decode(value);
    const shape = knowsRanks ? value.shape.map(() => null) : undefined;
    const placeholder = tl.placeholder(value.dtype, { shape });
    feeds[placeholder.name] = decode(value);
    return placeholder;
  };
  const fetches = graph.asDefault(() => {
    const inputs = each.inputs.map(feed);
    const outputs = apply(each, inputs);
    if (!each.upstream) return outputs;
    const gradYs = feed(each.upstream);
    return [...outputs, ...tl.gradients(outputs.at(-1)!, inputs.filter(isInexact), { gradYs })];
  });
  using session = new tl.Session(graph);
  return fetches.map((fetch) => fetch && session.run(fetch as tl.Tensor, feeds));
}

async function expectSame(actual: tl.Gradient, recorded: Recorded | null, what: string) {
  if (actual === null || recorded === null) return expect(actual, what).toBe(recorded);
  const [got, want] = [tl.convertToTensor(actual), decode(recorded)];
  expect([got.dtype, got.shape], what).toEqual([want.dtype, want.shape]);
  const tolerance = TOLERANCES[want.dtype];
  if (!tolerance) return expect(await got.readBytes(), what).toEqual(await want.readBytes());
  const [values, wanted] = [got, want].map((tensor) => [...tensor.data()] as number[]);
  const scale = Math.max(1, ...wanted.filter(Number.isFinite).map(Math.abs));
  const isClose = (value: number, i: number) =>
    Math.abs(value - wanted[i]) <= tolerance * (Math.abs(value) + scale / 10);
  const snapped = values.map((value, i) =>
    isFinite(value) && isClose(value, i) ? wanted[i] : value,
  );
  expect(snapped, what).toEqual(wanted);
}

test.each(cases.map((each, i) => [each.op, i, JSON.stringify(each.attrs), each] as const))(
  '%s, case %i: %s',
  async (_op, _index, _attrs, each) => {
    const modes = {
      eager: () => runEagerly(each),
      'known ranks': () => runInGraph(each, true),
      'unknown ranks': () => runInGraph(each, false),
    };
    for (const [mode, run] of Object.entries(modes)) {
      if (!each.outputs) {
        expect(run, mode).toThrow(invalid());
        continue;
      }
      const results = run();
      for (const [i, recorded] of [...each.outputs, ...(each.gradients ?? [])].entries()) {
        await expectSame(results[i], recorded, `${mode}, result ${i}`);
      }
    }
  },
);
