import { join } from 'node:path';

import * as tl from 'tensorloom';
import { disableWebGPU, enableWebGPU } from 'tensorloom/webgpu';
import { describe, expect, test } from 'vitest';

import { invalid } from '../api/support/errors.ts';
import { MODELS } from '../api/support/models.ts';
import { savedFixture, scratchFolder } from '../api/support/saving.ts';
import { wave } from '../api/support/training.ts';
import { hasGpu } from './support/adapter.mjs';

const valuesOf = (variables) => Promise.all(variables.map((each) => each.read().read()));

function gpuRun(phase) {
  const table = tl.variable(wave([6, 3], phase).to('webgpu'), { name: 'table' });
  const optimizer = new tl.optimizers.Adam({ learningRate: 0.1 });
  const predict = (ids) => tl.gather(table, ids);
  const step = () => optimizer.minimize(() => tl.reduceSum(tl.square(predict([1, 4]))), [table]);
  const values = () => valuesOf([table, ...optimizer.variables]);
  return { table, optimizer, state: { table, optimizer }, predict, step, values };
}

describe.skipIf(!hasGpu)('with variables on the GPU', () => {
  test('a checkpoint has the values at the call, and a restored run goes on there', async () => {
    const [first, second] = [gpuRun(0), gpuRun(1)];
    first.step();
    const [prefix, atCall] = [join(scratchFolder(), 'run'), first.values()];
    const saving = tl.saveCheckpoint(prefix, first.state);
    first.step();
    await saving;
    await tl.restoreCheckpoint(prefix, second.state);
    expect(await second.values()).toEqual(await atCall);
    const devices = ({ table, optimizer }) => [table, ...optimizer.variables].map((v) => v.device);
    expect(devices(second)).toEqual(devices(first));
    second.step();
    expect(await second.values()).toEqual(await first.values());
  });

  test.each(['float32', 'float16', 'bfloat16'])(
    'a .keras file has the %s values at the call',
    async (dtype) => {
      const { input, layers, sequential } = tl.keras;
      using model = sequential([input({ shape: [3] }), layers.dense(2, { dtype })]);
      const atCall = await valuesOf(model.weights);
      for (const each of model.weights) each.assign(each.read().to('webgpu'));
      const saving = model.save({ format: 'keras' });
      for (const each of model.weights) each.assign(tl.ones(each.shape, { dtype }).to('webgpu'));
      expect(model.weights.map((each) => each.device)).toEqual(['webgpu', 'webgpu']);
      using copy = await tl.loadModel(await saving);
      expect(await valuesOf(copy.weights)).toEqual(atCall);
    },
  );

  test('saving and restoring leak nothing', async () => {
    const { state, step } = gpuRun(0);
    step();
    const cycle = async () => {
      await tl.restoreCheckpoint(await tl.saveCheckpoint(state), state);
      return tl.memory().numTensors;
    };
    const before = await cycle();
    expect(await cycle()).toBeLessThanOrEqual(before);
  });

  test('a read that fails leaves the earlier checkpoint', async () => {
    const { table } = gpuRun(0);
    const prefix = join(scratchFolder(), 'run');
    await tl.saveCheckpoint(prefix, table);
    table.assign(tl.gather(table, tl.tensor([0, 0, 0, 0, 0, 9], { dtype: 'int32' }).to('webgpu')));
    await expect(tl.saveCheckpoint(prefix, table)).rejects.toThrow(invalid('is not in'));
    expect((await tl.readCheckpoint(prefix)).get('table').data()).toEqual(wave([6, 3], 0).data());
  });

  test('saveModel exports them', async () => {
    const { predict, step } = gpuRun(0);
    step();
    const inputSignature = [{ dtype: 'int32', shape: [null] }];
    const model = await tl.loadModel(await tl.saveModel(tl.trace(predict, { inputSignature })));
    expect(model.run([4]).output_0.data()).toEqual(await predict([4]).read());
  });

  describe.each(['cpu', 'webgpu'])('model.save of a model that runs on the %s', (device) => {
    test.each(
      [
        savedFixture('tensorflow/linear'),
        savedFixture('tensorflow/recurrent'),
        ...['keras_attention', 'keras_sentiment', 'v1_partitioned_embedding'].map((name) =>
          join(MODELS, name),
        ),
      ].map((path) => [path.replace(/.*\//, ''), path]),
    )('writes %s as on the CPU', async (_, path) => {
      const [onCpu, onGpu] = [await tl.loadModel(path), await tl.loadModel(path, { device })];
      const weightsOf = ({ variables }) => variables.filter(({ dtype }) => dtype === 'float32');
      for (const each of weightsOf(onCpu)) each.assign(tl.add(each, 1));
      for (const each of weightsOf(onGpu)) each.assign(tl.add(each.read().to('webgpu'), 1));
      const saving = onGpu.save();
      expect(await valuesOf(weightsOf(onGpu))).toEqual(await valuesOf(weightsOf(onCpu)));
      expect(new Set(weightsOf(onGpu).map((each) => each.device))).toEqual(new Set(['webgpu']));
      onGpu.dispose();
      const contents = async (files) =>
        [...(await tl.readCheckpoint(await files))].map(([key, x]) => [key, x.shape, x.data()]);
      expect(await contents(saving)).toEqual(await contents(onCpu.save()));
    });
  });

  test('a restore brings back the variables of a GPU that is gone', async () => {
    const { table } = gpuRun(0);
    const files = await tl.saveCheckpoint(table);
    disableWebGPU();
    await tl.restoreCheckpoint(files, table).finally(enableWebGPU);
    expect(table.data()).toEqual(wave([6, 3], 0).data());
  });
});
