// How layers are wired into models, and who owns their weights.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';

beforeAll(() => tl.init());

const { input, layers, model: functional, sequential } = tl.keras;

/** Multiplies by a weight, which starts as `factor`. */
class Times extends tl.keras.Layer<{ factor: number }> {
  weight!: tl.Variable;

  override build() {
    this.weight = this.addWeight('factor', [], {
      initializer: () => tl.tensor(this.config.factor, { dtype: 'float32' }),
    });
  }

  call(x: tl.Tensor) {
    return tl.mul(x, this.weight);
  }
}

const times = (factor: number, name?: string) => new Times({ factor, name });
const scalars = () => input({ shape: [1] });
const answer = (model: tl.Model, x = 1) => Object.values(model.run([[x]])).map(Number);
const namesOf = (items: readonly { name: string }[]) => items.map(({ name }) => name);

describe('wiring', () => {
  test('a shared layer has one weight', () => {
    const [x, shared] = [scalars(), times(2)];
    using model = functional({ inputs: x, outputs: shared.apply(times(3).apply(shared.apply(x))) });
    expect([answer(model), model.weights.length]).toEqual([[12], 2]);
    shared.setWeights([10]);
    expect(answer(model)).toEqual([300]);
  });

  test('inputs and outputs in objects go by their keys', () => {
    const inputs = { b: scalars(), a: scalars() };
    const outputs = { z: times(2).apply(inputs.a), y: times(3).apply(inputs.b) };
    using model = functional({ inputs, outputs });
    const given = { a: [[1]], b: [[10]] };
    for (const { y, z } of [model.run(given), model.apply<Record<string, tl.Tensor>>(given)]) {
      expect([y, z].map(Number)).toEqual([30, 2]);
    }
    expect(() => model.apply({ a: [[1]], c: [[1]] })).toThrow(invalid('takes the inputs { a, b }'));
  });

  test('a model may start and end inside another', () => {
    using whole = sequential([scalars(), times(2, 'a'), times(3, 'b'), times(5, 'c'), times(7)]);
    using part = functional({
      inputs: whole.getLayer('a').output,
      outputs: whole.getLayer('c').output,
    });
    expect([answer(part), answer(whole)]).toEqual([[15], [210]]);
    expect(namesOf(part.layers).slice(1)).toEqual(['b', 'c']);
  });

  test('a nested model is a layer, and shows changes to its own', () => {
    using inner = sequential([scalars(), times(2)], { name: 'inner' });
    using outer = sequential([inner, times(3)]);
    expect([outer.getLayer('inner'), answer(outer)]).toEqual([inner, [6]]);
    inner.add(times(5));
    expect(answer(outer)).toEqual([30]);
  });

  test('a sequential model with no input is built by its first call', () => {
    using model = sequential([layers.dense(4)]);
    expect(() => model.run([[1]])).toThrow(refusal('FAILED_PRECONDITION', 'no input yet'));
    expect(model.apply([[1, 2, 3]]).shape).toEqual([1, 4]);
    expect([model.input.shape, model.countParams()]).toEqual([[null, 3], 16]);
    expect(model.input.dtype).toBe('float32');
  });

  test('a declared batch size binds only a stateful model', () => {
    using free = sequential([input({ shape: [1], batchSize: 8 }), times(2)]);
    expect(answer(free)).toEqual([2]);
    using bound = sequential([input({ batchShape: [8, 1, 1] }), layers.gru(1, { stateful: true })]);
    expect(() => bound.run([[[1]]])).toThrow(invalid('(8, 1, 1)'));
  });

  test('a model may be thousands of layers deep', () => {
    const x = scalars();
    let y = x;
    for (let i = 0; i < 3000; i++) y = layers.identity().apply(y);
    using model = functional({ inputs: x, outputs: y });
    expect(answer(model, 4)).toEqual([4]);
  });

  test('mistakes are named', () => {
    const [x, other] = [scalars(), input({ shape: [1], name: 'other' })];
    const outputs = times(1, 'twin').apply(x);
    expect(() => functional({ inputs: x, outputs: times(1).apply(other) })).toThrow(
      invalid("need 'other'"),
    );
    expect(() => functional({ inputs: [other, other], outputs: other })).toThrow(
      invalid("'other' twice"),
    );
    expect(() => functional({ inputs: x, outputs: times(1, 'twin').apply(outputs) })).toThrow(
      invalid("two layers named 'twin'"),
    );
    expect(() => sequential([times(1), x])).toThrow(invalid('Only the first'));
  });
});

describe('weights', () => {
  test('freezing reaches nested layers, and thawing leaves statistics alone', () => {
    using inner = sequential([scalars(), layers.batchNormalization()]);
    using outer = sequential([inner, times(1)]);
    outer.trainable = false;
    expect([inner.layers[0].trainable, outer.trainableWeights]).toEqual([false, []]);
    outer.trainable = true;
    expect([outer.trainableWeights.length, outer.nonTrainableWeights.length]).toEqual([3, 2]);
  });

  test('a layer lives as long as any model that has it', () => {
    const { numBytes } = tl.memory();
    const [shared, own] = [times(2), times(3)];
    const base = sequential([scalars(), shared, own]);
    const part = functional({ inputs: base.inputs, outputs: shared.output });
    const outer = sequential([part]);
    base.dispose();
    part.dispose();
    expect([own.weight.isDisposed, tl.tidy(() => answer(outer))]).toEqual([true, [2]]);
    outer.dispose();
    expect(shared.weight.isDisposed).toBe(true);
    expect(tl.memory().numBytes).toBeLessThanOrEqual(numBytes);
  });

  test('setWeights changes all or none', () => {
    using model = sequential([scalars(), times(2), times(3)]);
    expect(() => model.setWeights([5, [1, 2]])).toThrow(invalid('but is given (2,)'));
    expect(answer(model)).toEqual([6]);
  });

  test('a build that fails can be tried again', () => {
    class Picky extends Times {
      override build(shape?: tl.keras.Dims) {
        super.build();
        if (shape!.length !== 2) throw new Error('Not a matrix');
      }
    }
    const layer = new Picky({ factor: 2 });
    expect(() => layer.apply([1])).toThrow('Not a matrix');
    expect([Number(layer.apply([[1]])), layer.weights.length]).toEqual([2, 1]);
  });

  test("the layers in a layer's fields are part of it", () => {
    class Chain extends tl.keras.Layer {
      first = times(2);
      rest = [times(3), times(5)];
      call(x: tl.Tensor) {
        return this.rest.reduce((y, layer) => layer.apply(y), this.first.apply(x));
      }
    }
    const chain = new Chain();
    const model = sequential([scalars(), chain]);
    expect([answer(model), model.trainableWeights.length]).toEqual([[30], 3]);
    model.dispose();
    expect(chain.rest[1].weight.isDisposed).toBe(true);
  });
});

describe('on tensors', () => {
  test('a call leaves only its result, which is never its input', () => {
    using model = sequential([scalars(), times(2), times(3)]);
    using x = tl.ones([1, 1]);
    const { numTensors } = tl.memory();
    model.apply(x).dispose();
    new (class extends tl.keras.Layer {
      call = (given: tl.Tensor) => given;
    })({ name: 'same' })
      .apply(x)
      .dispose();
    expect(Number(x)).toBe(1);
    expect(tl.memory().numTensors).toBeLessThanOrEqual(numTensors);
  });

  test('a mask that is given holds for that call alone', () => {
    using model = sequential([input({ shape: [2, 1] }), layers.globalAveragePooling1d()]);
    const x = tl.tensor([[[2], [4]]]);
    expect(Number(model.apply(x, { mask: tl.tensor([[true, false]]) }))).toBe(2);
    expect(Number(model.apply(x))).toBe(3);
  });
});

describe.each<[string, (model: tl.keras.KerasModel, x: tl.Operand) => tl.Tensor]>([
  ['apply', (model, x) => model.apply(x)],
  ['run', (model, x) => model.run(x).last],
])('%s', (_, call) => {
  const make = () => sequential([scalars(), times(2), times(3, 'last')]);

  test('under a tape', () => {
    using model = make();
    using tape = new tl.GradientTape();
    const y = tape.record(() => call(model, [[5]]));
    expect(tape.gradient(y, model.weights).map(Number)).toEqual([15, 10]);
  });

  test('under trace sees later weights', () => {
    using model = make();
    using traced = tl.trace((x: tl.Tensor) => call(model, x));
    expect(Number(traced(tl.ones([1, 1])))).toBe(6);
    model.setWeights([4, 5]);
    expect(Number(traced(tl.ones([1, 1])))).toBe(20);
  });

  test('in a traced step trains only what is not frozen', () => {
    using model = make();
    const optimizer = new tl.optimizers.SGD({ learningRate: 1 });
    using step = tl.trace(
      () => void optimizer.minimize(() => tl.reduceSum(call(model, [[1]])), model.trainableWeights),
    );
    step();
    model.layers[0].trainable = false;
    step();
    expect(model.getWeights().map(Number)).toEqual([-1, 2]);
  });
});

test('a model can be frozen, exported and checkpointed', async () => {
  using model = sequential([input({ shape: [1], name: 'x' }), times(2), times(3)]);
  using frozen = await tl.loadModel(tl.freeze(model));
  using exported = await tl.loadModel(await model.save());
  const files = await tl.saveCheckpoint({ model });
  model.setWeights([0, 0]);
  await tl.restoreCheckpoint(files, { model });
  expect([frozen, exported, model].map((each) => answer(each))).toEqual([[6], [6], [6]]);
});
