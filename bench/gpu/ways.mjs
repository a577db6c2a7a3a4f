// The ways to run a model. Each loads it in its first call, which so gives the time to a first result.
import { encodeModel } from '../lib/onnx.mjs';
import { hasAllWays } from './options.mjs';

export function joined(arrays) {
  const values = new Float32Array(arrays.reduce((sum, { length }) => sum + length, 0));
  let end = 0;
  for (const array of arrays) values.set(array, (end += array.length) - array.length);
  return values;
}

/** `load` returns a function that gives the values of each output. */
export function loadingWay(load) {
  let run;
  return Object.assign(async () => (run ??= await load())(), { reorder: joined });
}

/**
 * onnxruntime-web on each of `forms` of a model, with and without graph capture. A form is the
 * { nodes, residents, outputs? } of a graph, and may have a `preferredLayout`. Only the first way
 * must work.
 */
export function onnxWays({ loadModel, tensor }, forms, input, shapes) {
  const feeds = { x: tensor(input.values, input.shape) };
  const ways = {};
  for (const [form, { nodes, residents, outputs, preferredLayout }] of Object.entries(forms)) {
    const model = encodeModel(nodes, residents, feeds, { outputs });
    for (const enableGraphCapture of [false, true]) {
      const options = { enableGraphCapture, preferredLayout };
      const way = loadingWay(() => loadModel(model, input, shapes, options));
      way.isOptional = Object.keys(ways).length > 0;
      if (way.isOptional && !hasAllWays) continue;
      ways[enableGraphCapture ? `${form}, graph capture` : form] = way;
    }
  }
  return ways;
}
