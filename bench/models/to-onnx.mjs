// A model's layers as ONNX nodes, in the form that onnxruntime runs best: channels first, batch
// normalization folded, and the patterns that its optimiser fuses.
import { extensionNode, node } from '../lib/onnx.mjs';
import { channelsFirstKernel, outputsOf, paddingOf } from './layers.mjs';

/**
 * Returns { nodes, residents, outputs }, from `x` to `y` and any more `outputs`. Images are fed with
 * their channels last. `fusesAttention` writes the op that onnxruntime's tools for transformers do.
 */
export function toOnnx(model, { tensor, int64s }, { fusesAttention = false } = {}) {
  const { input, steps } = model;
  const [nodes, residents] = [[], {}];
  const emit = (op, inputs, attrs, makeNode = node) => {
    nodes.push(makeNode(op, inputs, `value${nodes.length}`, attrs));
    return nodes.at(-1).output[0];
  };
  const keep = (value) => {
    const name = `weight${Object.keys(residents).length}`;
    residents[name] = value;
    return name;
  };
  const weight = ({ values, shape }) => keep(tensor(values, shape));
  const scalar = (value) => keep(tensor(Float32Array.of(value), []));
  const reshape = (x, ...dims) => emit('Reshape', [x, keep(int64s(...dims))]);

  function convolve([x], step, group) {
    const { bias, stride } = step;
    const [before, after] = paddingOf(step);
    const attrs = { group, strides: [stride, stride], pads: [before, before, after, after] };
    const weights = [channelsFirstKernel(step), ...(bias ? [bias] : [])];
    return emit('Conv', [x, ...weights.map(weight)], attrs);
  }

  const layers = {
    convolution: (inputs, step) => convolve(inputs, step, 1),
    depthwise: (inputs, step) => convolve(inputs, step, step.kernel.shape[2]),
    add: (inputs) => emit('Add', inputs),
    pool: (inputs) => emit('Flatten', [emit('GlobalAveragePool', inputs)]),
    maxPool: (inputs, { size }) =>
      emit('MaxPool', inputs, { kernel_shape: [size, size], strides: [size, size] }),
    padChannels: ([x], { count }) => emit('Pad', [x, keep(int64s(0, 0, 0, 0, 0, count, 0, 0))]),
    prelu: ([x], { slopes: { values } }) =>
      emit('PRelu', [x, weight({ values, shape: [values.length, 1, 1] })]),
    sigmoid: (inputs) => emit('Sigmoid', inputs),
    flatten: (inputs) => emit('Flatten', inputs),
    dense: ([x], { kernel, bias }) =>
      emit('Add', [emit('MatMul', [x, weight(kernel)]), weight(bias)]),
    layerNorm: ([x], { scale, bias, epsilon }) =>
      emit('LayerNormalization', [x, weight(scale), weight(bias)], { epsilon }),
    attention([query, key, value], { heads, size }) {
      if (fusesAttention) {
        const attrs = { num_heads: heads, scale: { float: 1 } };
        return emit('MultiHeadAttention', [query, key, value], attrs, extensionNode);
      }
      const split = (x, perm) => emit('Transpose', [reshape(x, 0, 0, heads, size)], { perm });
      const scores = emit('MatMul', [split(query, [0, 2, 1, 3]), split(key, [0, 2, 3, 1])]);
      const mixed = emit('MatMul', [emit('Softmax', [scores]), split(value, [0, 2, 1, 3])]);
      return reshape(emit('Transpose', [mixed], { perm: [0, 2, 1, 3] }), 0, 0, heads * size);
    },
  };
  const activations = {
    relu6: (x) => emit('Clip', [x, scalar(0), scalar(6)]),
    gelu(x) {
      const gate = emit('Add', [emit('Erf', [emit('Div', [x, scalar(Math.SQRT2)])]), scalar(1)]);
      return emit('Mul', [emit('Mul', [x, gate]), scalar(0.5)]);
    },
  };

  const values = [
    input.shape.length === 4 ? emit('Transpose', ['x'], { perm: [0, 3, 1, 2] }) : 'x',
  ];
  for (const step of steps) {
    const inputs = step.inputs.map((number) => values[number]);
    const result = layers[step.op](inputs, step);
    values.push(activations[step.activation]?.(result) ?? result);
  }
  const names = outputsOf(model).map((number, i) => {
    const { output } = nodes.find((each) => each.output[0] === values[number]);
    output[0] = `y${i || ''}`;
    return output[0];
  });
  return { nodes, residents, outputs: names.slice(1) };
}
