// Runs in a page or a worker: waits for the threads, then uses what shared memory could break.
import * as tl from '../../../dist/index.browser.js';

async function run() {
  await tl.init({ threads: 3 });
  while (tl.runtimeInfo().runningThreads < tl.runtimeInfo().threads) {
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  const name = 'a_name_long_enough_for_the_text_decoder';
  const graph = tl.Graph.fromGraphDef(`node { name: "${name}" op: "NoOp" }`);
  if (graph.operation(name).name !== name) throw new Error('A name came back changed');
  tl.random.uniform([4]).data();

  const image = tl.conv2d(tl.ones([1, 32, 32, 128]), tl.ones([2, 2, 128, 128]), { strides: 2 });
  return { ...tl.runtimeInfo(), sum: tl.reduceSum(image).array() };
}

export const result = run();
if (!globalThis.document) result.then((value) => globalThis.postMessage(value));
