// The layers of a TensorFlow.js graph model with the face mesh's ops, for the peers that cannot load it.

/** For finite numbers. */
function fromHalf(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const size = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
  return bits >> 15 ? -size : size;
}

/** A { values, shape } by name. */
function readWeights({ weightSpecs, weightData }) {
  let end = 0;
  const take = (Type, length) =>
    new Type(weightData.slice(end, (end += length * Type.BYTES_PER_ELEMENT)));
  const readers = {
    float16: (length) => Float32Array.from(take(Uint16Array, length), fromHalf),
    int32: (length) => take(Int32Array, length),
  };
  return new Map(
    weightSpecs.map(({ name, shape, dtype, quantization }) => {
      const values = readers[quantization?.dtype ?? dtype](shape.reduce((a, b) => a * b, 1));
      return [name, { values, shape }];
    }),
  );
}

const windowOf = ({ strides, padding }) => ({
  stride: Number(strides.list.i[1]),
  padding: atob(padding.s),
});

/** `outputs` names tensors of the graph, whose nodes must come after their inputs. */
export function fromTfjs(artifacts, input, outputs) {
  const steps = [];
  const step = (op, inputs, fields) => steps.push({ op, inputs, ...fields });
  const ops = {
    Placeholder: () => 0,
    Identity: ([x]) => x,
    _FusedConv2D([x, kernel, bias, slopes], attr) {
      const sums = step('convolution', [x], { kernel, bias, ...windowOf(attr) });
      return slopes ? step('prelu', [sums], { slopes }) : sums;
    },
    DepthwiseConv2dNative: ([x, kernel], attr) =>
      step('depthwise', [x], { kernel, ...windowOf(attr) }),
    AddV2: (inputs) => step('add', inputs),
    Prelu: ([x, slopes]) => step('prelu', [x], { slopes }),
    MaxPool: ([x], attr) => step('maxPool', [x], { size: windowOf(attr).stride }),
    Pad: ([x, paddings]) => step('padChannels', [x], { count: paddings.values.at(-1) }),
    Sigmoid: (inputs) => step('sigmoid', inputs),
    // Of an image of one pixel, so the order of its axes does not matter.
    Reshape: ([x]) => step('flatten', [x]),
  };

  // A weight, or the number of a step.
  const values = readWeights(artifacts);
  const valueOf = (name) => values.get(name.replace(/:0$/, ''));
  for (const { name, op, input: inputs = [], attr } of artifacts.modelTopology.node) {
    if (op !== 'Const') values.set(name, ops[op](inputs.map(valueOf), attr));
  }
  return { input, steps, outputs: outputs.map(valueOf) };
}
