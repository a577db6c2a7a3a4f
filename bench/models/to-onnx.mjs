// A model's layers as ONNX nodes, in the form that onnxruntime runs best: channels first, batch
// normalization folded, and the patterns that its optimiser fuses.

/** [height, width, inputs, outputs] as [outputs, inputs, height, width]. */
function outputsFirst(values, [height, width, inputs, outputs]) {
  const taps = height * width;
  const moved = values.map((_, i) => {
    const [output, input, tap] = [
      Math.floor(i / taps / inputs),
      Math.floor(i / taps) % inputs,
      i % taps,
    ];
    return values[(tap * inputs + input) * outputs + output];
  });
  return { values: moved, shape: [outputs, inputs, height, width] };
}

/** Returns { nodes, residents }, from `x` to `y`. Images are fed with their channels last. */
export function toOnnx({ input, steps }, { node, tensor, int64s }) {
  const [nodes, residents] = [[], {}];
  const emit = (op, inputs, attrs) => {
    nodes.push(node(op, inputs, `value${nodes.length}`, attrs));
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

  function convolve([x], { kernel, bias, stride }, group) {
    const [height, width, inputs, outputs] = kernel.shape;
    const shape = group > 1 ? [height, width, 1, group] : [height, width, inputs, outputs];
    const after = (height - 1) / 2;
    const before = stride === 1 ? after : 0;
    const attrs = { group, strides: [stride, stride], pads: [before, before, after, after] };
    return emit('Conv', [x, weight(outputsFirst(kernel.values, shape)), weight(bias)], attrs);
  }

  const layers = {
    convolution: (inputs, step) => convolve(inputs, step, 1),
    depthwise: (inputs, step) => convolve(inputs, step, step.kernel.shape[2]),
    add: (inputs) => emit('Add', inputs),
    pool: (inputs) => emit('Flatten', [emit('GlobalAveragePool', inputs)]),
    dense: ([x], { kernel, bias }) =>
      emit('Add', [emit('MatMul', [x, weight(kernel)]), weight(bias)]),
    layerNorm: ([x], { scale, bias, epsilon }) =>
      emit('LayerNormalization', [x, weight(scale), weight(bias)], { epsilon }),
    attention([query, key, value], { heads, size }) {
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
  nodes.at(-1).output = ['y'];
  return { nodes, residents };
}
