// Code that a file names and does not hold.

import { strFromU8, unzipSync } from 'fflate';
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import {
  expectAnswersOf,
  expectToLoad,
  kerasFiles,
  membersOf,
  withJson,
} from '../support/keras-files.js';

beforeAll(() => tl.init());

const { layers } = tl.keras;

class MyBlock extends tl.keras.Layer<{ innerUnits: number }> {
  feedForward = tl.keras.sequential([layers.dense(this.config.innerUnits), layers.dense(3)]);
  last = this.addLayer('last_step', layers.dense(3, { activation: 'tanh' }));
  gain!: tl.Variable;

  override build(shape: tl.keras.Dims) {
    this.gain = this.addWeight('gain', shape.slice(-1));
  }

  call(x: tl.Tensor) {
    return tl.mul(this.last.apply(this.feedForward.apply(x)), this.gain);
  }
}

const CUSTOM = {
  halve: (x: tl.Tensor) => tl.div(x, 2),
  Block: MyBlock,
  flip: tl.negative,
  moved: (x: tl.Tensor, { byHowMuch }: { byHowMuch: number }) => tl.add(x, byHowMuch),
  Power: (x: tl.Tensor, { exponent }: { exponent: number }) => tl.pow(x, exponent),
};

describe.each(['keras3', 'keras3_h5', 'keras2', 'keras2_h5'])('%s', (writer) => {
  const name = `custom_code (${writer})`;
  const load = (customObjects?: Record<string, unknown>) =>
    tl.loadModel(kerasFiles(name), { customObjects });

  test('is refused with every name at once', async () => {
    const list =
      /'halve' \(an activation\)\n.*'Mine>Block'.*\n.*'flip' \(a Lambda.*\n.*'moved'.*\n.*'Power'.*\n.*customObjects/;
    await expect(load()).rejects.toEqual(refusal('UNIMPLEMENTED', list));
    await expect(load({ ...CUSTOM, flip: undefined })).rejects.toEqual(
      invalid("customObjects['flip'] must be"),
    );
    const { Power: _, ...others } = CUSTOM;
    await expect(load(others)).rejects.toEqual(
      refusal('UNIMPLEMENTED', /run:\n {2}'Power' \(a layer\)\nSupply/),
    );
  });

  test('runs with what is supplied', async () => {
    await expectToLoad(name, kerasFiles(name), { customObjects: CUSTOM });
    const { Block, ...others } = CUSTOM;
    await expectToLoad(name, kerasFiles(name), {
      customObjects: { ...others, 'Mine>Block': Block },
    });
  });

  test('does not drop the weights of a layer that a function stands for', async () => {
    await expect(load({ ...CUSTOM, Block: CUSTOM.halve })).rejects.toEqual(
      invalid(/no layer takes.*customObjects/),
    );
  });
});

const NAME = 'custom_code (keras3)';

test("a Lambda may go by its function's name", async () => {
  const { moved: shift, ...others } = CUSTOM;
  await expectToLoad(NAME, kerasFiles(NAME), { customObjects: { ...others, shift } });
});

test('a model with supplied code is saved under the same names', async () => {
  const options = { customObjects: CUSTOM };
  using model = await tl.loadModel<tl.keras.KerasModel>(kerasFiles(NAME), options);
  using again = await tl.loadModel(await model.save({ format: 'keras' }), options);
  await expectAnswersOf(NAME, again);
});

test("a class of the user's with the name of one of Keras's is not taken for it", async () => {
  const files = withJson(membersOf('perceptron (keras3)'), 'config.json', ({ config }) =>
    Object.assign(config.layers[1], { module: 'my_layers', registered_name: 'Dense' }),
  );
  await expect(tl.loadModel(files)).rejects.toEqual(refusal('UNIMPLEMENTED', "'Dense' (a layer)"));
});

test('an op that we lack is listed, and may be supplied', async () => {
  const files = withJson(membersOf('tangled (keras3)'), 'config.json', ({ config }) => {
    const add = config.layers.find(({ name }: { name: string }) => name === 'add');
    Object.assign(add, { module: 'keras.src.ops.numpy', class_name: 'Plus' });
    add.inbound_nodes[0].args = add.inbound_nodes[0].args[0];
  });
  await expect(tl.loadModel(files)).rejects.toEqual(
    refusal('UNIMPLEMENTED', "'keras.ops.Plus' (an op)"),
  );
  const Plus = ([a, b]: tl.Tensor[]) => tl.add(a, b);
  await expectToLoad('tangled (keras3)', files, { customObjects: { 'keras.ops.Plus': Plus } });
});

test('customObjects must be an object of functions and layer classes', async () => {
  const load = (customObjects: unknown) =>
    tl.loadModel(kerasFiles(NAME), { customObjects } as object);
  await expect(load([MyBlock])).rejects.toEqual(invalid('must be a plain object'));
  await expect(load({ ...CUSTOM, Block: class {} })).rejects.toEqual(invalid('another class'));
  await expect(load({ ...CUSTOM, halve: MyBlock })).rejects.toEqual(invalid('must be a function'));
});

test('a layer frees a model that it made, and not one that it was given', () => {
  class Wrapper extends tl.keras.Layer<{ base: tl.keras.KerasModel }> {
    head = tl.keras.sequential([layers.dense(1)]);

    call(x: tl.Tensor) {
      return this.head.apply(this.config.base.apply(x));
    }
  }
  using base = tl.keras.sequential([tl.keras.input({ shape: [2] }), layers.dense(2)]);
  const { numTensors } = tl.memory();
  tl.keras.sequential([tl.keras.input({ shape: [2] }), new Wrapper({ base })]).dispose();
  expect(tl.memory().numTensors).toBe(numTensors);
  using y = base.predict([[1, 2]]);
  expect(y.shape).toEqual([1, 2]);
});

test('a mistake in supplied code names its layer', async () => {
  const flip = () => {
    throw new RangeError('too far');
  };
  const loading = tl.loadModel(kerasFiles('custom_code (keras3)'), {
    customObjects: { ...CUSTOM, flip },
  });
  await expect(loading).rejects.toEqual(
    refusal('INVALID_ARGUMENT', /In the layer 'flip'.*too far/),
  );
});

test("a file's __proto__ key is a setting like any other", async () => {
  const files = withJson(membersOf('custom_code (keras3)'), 'config.json', ({ config }) => {
    config.layers[2].config = { ...config.layers[2].config, ['__proto__']: { planted: 1 } };
  });
  using model = await tl.loadModel<tl.keras.KerasModel>(files, { customObjects: CUSTOM });
  expect((model.getLayer(1) as MyBlock).config).not.toHaveProperty('planted');
});

test.each(['keras3', 'keras3_h5'])(
  '%s: a Lambda is saved where Keras finds its class',
  async (writer) => {
    const files = kerasFiles(`custom_code (${writer})`);
    using model = await tl.loadModel<tl.keras.KerasModel>(files, { customObjects: CUSTOM });
    const saved = unzipSync(await model.save({ format: 'keras' }));
    const [, , block, flip] = JSON.parse(strFromU8(saved['config.json'])).config.layers;
    expect([block.module, flip.module]).toEqual([null, 'keras.layers']);
  },
);
