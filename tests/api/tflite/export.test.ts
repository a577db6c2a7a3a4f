// Quantized models are exported in TensorFlow's public ops.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { expectSameLevels, traceUse, USES } from '../support/quantized-nodes.js';
import { caseNamed, expectAnswers, feedsOf, fileOf } from '../support/tflite-cases.js';

const privateOpsIn = ({ operations }: tl.Graph) =>
  operations.map(({ type }) => type).filter((type) => type.startsWith('_'));

beforeAll(() => tl.init());

test('the ops are refused by name until the loader has brought the code that spells them', () => {
  using traced = traceUse('a table').traced;
  expect(() => tl.freeze(traced)).toThrow(refusal('INVALID_ARGUMENT', '_Int8Lookup'));
});

describe('once a file has been opened', () => {
  beforeAll(async () => (await tl.loadModel(fileOf('classifier (int8)'))).dispose());

  test.each(Object.keys(USES))('%s gives the same levels once it is frozen', async (name) => {
    const { x, y, traced } = traceUse(name);
    using frozen = await tl.loadModel(tl.freeze(traced));
    traced.dispose();
    expect(privateOpsIn(frozen.graph)).toEqual([]);
    expectSameLevels(frozen.run(x)['y:0'], y);
  });

  test.each(['int8', 'uint8', 'dynamic range'])(
    'a saved model in %s keeps its answers and its small weights',
    async (precision) => {
      const name = `classifier (${precision})`;
      const recorded = caseNamed(name);
      using model = await tl.loadModel(fileOf(name));
      using copy = await tl.loadModel(await model.save());
      const [run] = recorded.runs;
      await expectAnswers(Object.values(copy.run(feedsOf(model, run))), run, recorded);

      const weightsOf = ({ graph }: tl.Model) =>
        graph.operations.filter(
          ({ type, outputs }) => type === 'Const' && outputs[0].dtype === 'int8',
        ).length;
      expect(weightsOf(model)).toBeGreaterThan(0);
      expect(weightsOf(copy)).toBe(weightsOf(model));
      using written = tl.Graph.fromGraphDef(model.graph.toGraphDef());
      expect(privateOpsIn(model.graph)).not.toEqual([]);
      expect([copy.graph, written].flatMap(privateOpsIn)).toEqual([]);
    },
  );

  test('an op inside a branch is spelled out too', async () => {
    const { x, y, traced } = traceUse('a depthwise convolution');
    const inputSignature = [{ name: 'x', dtype: x.dtype, shape: [null, null, null, null] }];
    const choose = (input: tl.Tensor) =>
      tl.cond(
        tl.greater(tl.size(input), 0),
        () => traced(input).y,
        () => input,
      );
    using branching = tl.trace(choose, { inputSignature });
    using copy = await tl.loadModel(await tl.saveModel(branching));
    traced.dispose();
    expectSameLevels(copy.run({ x }).output_0, y);
  });

  test('a gradient through dynamic range is refused by name', () => {
    const { x, traced } = traceUse('a product in dynamic range');
    using tape = new tl.GradientTape();
    tape.watch(x);
    expect(() =>
      tape.gradient(
        tape.record(() => traced(x).y),
        x,
      ),
    ).toThrow(refusal('UNIMPLEMENTED', '_DynamicRangeMatMul has no gradient'));
    traced.dispose();
  });
});
