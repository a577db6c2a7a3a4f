// A model's layers as a function for jax-js to compile, with channels first as its convolutions need.
import { channelsFirstKernel, outputsOf, paddingOf } from './layers.mjs';

const perChannel = ({ values }) => ({ values, shape: [values.length, 1, 1] });

/** A step's weights, in the order and the shapes in which its layer takes them. */
function weightsOf(step) {
  const { op, kernel, scale, bias, slopes } = step;
  if (op === 'convolution' || op === 'depthwise') {
    return [channelsFirstKernel(step), ...(bias ? [perChannel(bias)] : [])];
  }
  return slopes ? [perChannel(slopes)] : [kernel, scale, bias].filter(Boolean);
}

/** Returns { weights, compute }. `compute(arrays, x)` is given an array for each of `weights`. */
export function toJax(model, { lax, nn, np }) {
  function convolve([x, kernel, bias], step) {
    const [strides, padding] = [step.stride, paddingOf(step)].map((each) => [each, each]);
    const featureGroupCount = x.shape[1] / kernel.shape[1];
    const sums = lax.convGeneralDilated(x, kernel, strides, padding, { featureGroupCount });
    return bias ? sums.add(bias) : sums;
  }

  const layers = {
    convolution: convolve,
    depthwise: convolve,
    add: ([x, y]) => x.add(y),
    pool: ([x]) => x.mean([2, 3]),
    maxPool: ([x], { size }) => lax.reduceWindow(x, np.max, [size, size], [size, size]),
    padChannels: ([x], { count }) => np.pad(x, { 1: [0, count] }),
    prelu: ([x, slopes]) => np.where(x.ref.less(0), x.ref.mul(slopes), x),
    sigmoid: ([x]) => nn.sigmoid(x),
    flatten: ([x]) => x.reshape([x.shape[0], -1]),
    dense: ([x, kernel, bias]) => np.dot(x, kernel).add(bias),
    layerNorm: ([x, scale, bias], { epsilon }) =>
      nn.standardize(x, -1, { epsilon }).mul(scale).add(bias),
    // What nn.dotProductAttention does, without its einsum, which needs Node 22.
    attention([query, key, value], { heads, size }) {
      const [batch, length] = query.shape;
      const split = (x, order) => x.reshape([batch, length, heads, size]).transpose(order);
      const scores = np.matmul(split(query, [0, 2, 1, 3]), split(key, [0, 2, 3, 1]));
      const mixed = np.matmul(nn.softmax(scores), split(value, [0, 2, 1, 3]));
      return mixed.transpose([0, 2, 1, 3]).reshape([batch, length, heads * size]);
    },
  };
  const activations = { relu6: nn.relu6, gelu: (x) => nn.gelu(x, { approximate: false }) };

  const weights = model.steps.map(weightsOf);
  function compute(arrays, x) {
    const unused = [...arrays];
    const values = [x.ndim === 4 ? x.transpose([0, 3, 1, 2]) : x];
    model.steps.forEach((step, i) => {
      const inputs = step.inputs.map((number) => values[number]);
      const operands = [...inputs, ...unused.splice(0, weights[i].length)].map((each) => each.ref);
      const result = layers[step.op](operands, step);
      values.push(activations[step.activation]?.(result) ?? result);
    });
    const results = outputsOf(model).map((number) => values[number].ref);
    for (const value of values) value.dispose();
    return results;
  }
  return { weights: weights.flat(), compute };
}
