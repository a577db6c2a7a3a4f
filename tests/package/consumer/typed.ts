// Checked as an ES module and as CommonJS. Each expected error shows that a type is not `any`.
import * as tl from 'tensorloom';
import { enableWebGPU } from 'tensorloom/webgpu';

export async function main(): Promise<tl.Tensor> {
  await tl.init({ threads: 1 });
  await enableWebGPU();
  using model = await tl.loadModel('saved_model', { signal: AbortSignal.timeout(1000) });
  const { y } = model.run({ x: tl.gather([[1, 2]], [0], { axis: 0 }) });
  // @ts-expect-error There is no such dtype.
  tl.tensor(1, { dtype: 'float' });
  // @ts-expect-error The indices are missing.
  tl.rawOps.Gather({ params: y });
  // @ts-expect-error There is no such option.
  await enableWebGPU({ adapter: null });
  // @ts-expect-error A number is not a model.
  await tl.loadModel(1);
  // @ts-expect-error Internals are not part of the types.
  void y.handle;
  const layered = tl.keras.sequential([tl.keras.input({ shape: [2] }), tl.keras.layers.dense(1)]);
  const examples = tl.ones([4, 2]);
  layered.compile({
    loss: (target, found) => tl.abs(tl.sub(target, found)),
    metrics: ['accuracy'],
  });
  function* batches() {
    yield [examples, [0, 1, 1, 0]];
  }
  await layered.fit(batches, { epochs: 2 });
  (await layered.evaluate(batches)).accuracy.toFixed(2);
  layered.apply(examples, { training: true }).dispose();
  const file: Uint8Array = await layered.save({ format: 'keras' });
  await tl.loadModel(file);
  // @ts-expect-error There is no such format.
  await layered.save('model.h5', { format: 'h5' });
  return y;
}
