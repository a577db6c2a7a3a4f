// A model's layers as a TensorFlow.js graph model, with the fused ops that its converter writes.

const text = (value) => ({ s: btoa(value) });
const ints = (...values) => ({ list: { i: values } });

/** Returns the artifacts of a model from `x` to its last node. */
export function toTfjs({ input, steps }) {
  const node = [{ name: 'x', op: 'Placeholder', attr: { dtype: { type: 'DT_FLOAT' } } }];
  const [specs, arrays] = [[], []];
  const emit = (op, inputs, attr = {}) => {
    node.push({ name: `node${node.length}`, op, input: inputs, attr });
    return node.at(-1).name;
  };
  const weight = ({ values, shape }) => {
    const dtype = values instanceof Int32Array ? 'int32' : 'float32';
    const type = dtype === 'int32' ? 'DT_INT32' : 'DT_FLOAT';
    const tensor = { dtype: type, tensorShape: { dim: shape.map((size) => ({ size })) } };
    specs.push({ name: emit('Const', [], { dtype: { type }, value: { tensor } }), shape, dtype });
    arrays.push(values.buffer);
    return specs.at(-1).name;
  };
  const scalar = (value) => weight({ values: Float32Array.of(value), shape: [] });
  const vector = (...values) => weight({ values: Int32Array.from(values), shape: [values.length] });
  const mean = (x, ...axes) => emit('Mean', [x, vector(...axes)], { keep_dims: { b: true } });

  function fused(op, x, { kernel, bias, activation }, attr) {
    const names = activation === 'relu6' ? ['BiasAdd', 'Relu6'] : ['BiasAdd'];
    const fusion = { fused_ops: { list: { s: names.map(btoa) } }, num_args: { i: 1 } };
    return emit(op, [x, weight(kernel), weight(bias)], { ...fusion, ...attr });
  }
  const convolve =
    (op) =>
    ([x], step) =>
      fused(op, x, step, {
        strides: ints(1, step.stride, step.stride, 1),
        dilations: ints(1, 1, 1, 1),
        padding: text('SAME'),
        data_format: text('NHWC'),
      });

  const layers = {
    convolution: convolve('_FusedConv2D'),
    depthwise: convolve('FusedDepthwiseConv2dNative'),
    add: (inputs) => emit('AddV2', inputs),
    pool: ([x]) => emit('Mean', [x, vector(1, 2)], { keep_dims: { b: false } }),
    dense(inputs, step) {
      const x = fused('_FusedMatMul', inputs[0], step);
      if (step.activation !== 'gelu') return x;
      const gate = emit('AddV2', [
        emit('Erf', [emit('Mul', [x, scalar(Math.SQRT1_2)])]),
        scalar(1),
      ]);
      return emit('Mul', [emit('Mul', [x, scalar(0.5)]), gate]);
    },
    layerNorm([x], { scale, bias, epsilon }) {
      const centered = emit('Sub', [x, mean(x, -1)]);
      const variance = emit('AddV2', [mean(emit('Square', [centered]), -1), scalar(epsilon)]);
      const normal = emit('Mul', [centered, emit('Rsqrt', [variance])]);
      return emit('AddV2', [emit('Mul', [normal, weight(scale)]), weight(bias)]);
    },
    attention([query, key, value], { heads, size }) {
      const [, length] = input.shape;
      const split = (x, ...order) =>
        emit('Transpose', [
          emit('Reshape', [x, vector(-1, length, heads, size)]),
          vector(...order),
        ]);
      const scores = emit('BatchMatMulV2', [split(query, 0, 2, 1, 3), split(key, 0, 2, 3, 1)]);
      const mixed = emit('BatchMatMulV2', [emit('Softmax', [scores]), split(value, 0, 2, 1, 3)]);
      return emit('Reshape', [
        emit('Transpose', [mixed, vector(0, 2, 1, 3)]),
        vector(-1, heads * size),
      ]);
    },
  };

  // As matrices, a sequence's products are the ones that TensorFlow.js gives to XNNPACK.
  const values = [
    input.shape.length === 3 ? emit('Reshape', ['x', vector(-1, input.shape[2])]) : 'x',
  ];
  for (const step of steps) {
    const inputs = step.inputs.map((number) => values[number]);
    values.push(layers[step.op](inputs, step));
  }
  return { modelTopology: { node, versions: {} }, weightSpecs: specs, weightData: arrays };
}
