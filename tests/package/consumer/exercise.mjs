// What every consumer does with the package, however it came by it.

const SECONDS_FOR_WORKERS = 30;

async function threadsAtWork(tl) {
  const ones = tl.ones([256, 256]);
  const deadline = Date.now() + 1000 * SECONDS_FOR_WORKERS;
  for (;;) {
    const sum = tl.tidy(() => tl.reduceSum(tl.matmul(ones, ones)).array());
    const { threads, runningThreads } = tl.runtimeInfo();
    if (sum !== 256 ** 3) throw new Error(`The product sums to ${sum}`);
    if (runningThreads === threads || Date.now() > deadline) return runningThreads;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

/** What a Keras model answers once it has been saved and opened again. */
async function throughKerasFile({ keras, loadModel }) {
  const model = keras.sequential([keras.input({ shape: [1] }), keras.layers.dense(1)]);
  model.setWeights([[[3]], [1]]);
  const copy = await loadModel(await model.save({ format: 'keras' }));
  return copy.apply([[2]]).array();
}

export async function exercise(tl, webgpu) {
  await tl.init({ threads: 2 });
  const built = new tl.Graph();
  built.asDefault(() => tl.square(tl.placeholder('float32', { name: 'x' })));
  const model = await tl.loadModel(built.toGraphDef());
  return {
    words: tl.gather(['a', 'é'], [1, 0]).array(),
    squares: (await model.runAsync([2, 3]))['Square:0'].array(),
    keras: await throughKerasFile(tl),
    threads: await threadsAtWork(tl),
    // Both entry points must share one copy of the state, and so of this class.
    isShared: await webgpu
      .enableWebGPU({ gpu: { requestAdapter: async () => null } })
      .catch((error) => error instanceof tl.OpError),
  };
}
