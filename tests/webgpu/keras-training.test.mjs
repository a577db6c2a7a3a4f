// A Keras model that predicts on the GPU is trained on the CPU, and then predicts with what it learned.
import * as tl from 'tensorloom';
import { expect, test } from 'vitest';

import { wave } from '../api/support/training.js';
import { hasGpu } from './support/adapter.mjs';
import { expectSameValues } from './support/compare.mjs';

const { input, layers, sequential } = tl.keras;

test.skipIf(!hasGpu)('fit takes data and states from the GPU', async () => {
  const recurrent = layers.simpleRNN(3, { stateful: true });
  using model = sequential([input({ batchShape: [2, 3, 4] }), recurrent, layers.dense(1)]);
  model.compile({ optimizer: new tl.optimizers.Adam({ learningRate: 0.1 }), loss: 'mse' });
  using onGpu = await tl.loadModel(await model.save({ format: 'keras' }), { device: 'webgpu' });
  const [x, y] = [wave([4, 3, 4], 0), wave([4, 1], 1)];
  const options = { epochs: 2, shuffle: false, verbose: 0 };
  for (let round = 0; round < 2; round++) {
    const predicted = await onGpu.predictAsync(x);
    expect(predicted.device).toBe('webgpu');
    await expectSameValues(predicted, model.predict(x));
    const { history } = await onGpu.fit(x.to('webgpu'), y, options);
    const expected = (await model.fit(x, y, options)).history.loss;
    expect(history.loss).toEqual(expected.map((loss) => expect.closeTo(loss, 4)));
  }
});
