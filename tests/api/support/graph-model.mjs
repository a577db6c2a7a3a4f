// A small TensorFlow.js graph model, with fused ops, quantized weights and two shards.

const T = { type: 'DT_FLOAT' };
const shapeOf = (...sizes) => ({ dim: sizes.map((size) => ({ size: `${size}` })) });

/** y = prelu(x @ [[1, -1], [2, -2]] + [0.5, 0.5]), with a slope of 0.25. */
export function graphModelFiles() {
  const weights = [
    { name: 'kernel', shape: [2, 2], quantization: { dtype: 'uint8', scale: 1, min: -2 } },
    { name: 'bias', shape: [2], quantization: { dtype: 'float16' } },
    { name: 'slope', shape: [1] },
  ].map((weight) => ({ ...weight, dtype: 'float32' }));
  const constants = weights.map(({ name, shape }) => {
    const tensor = { dtype: 'DT_FLOAT', tensorShape: shapeOf(...shape) };
    return { name, op: 'Const', attr: { dtype: T, value: { tensor } } };
  });
  const fusion = { T, num_args: { i: '1' }, fused_ops: { list: { s: [btoa('BiasAdd')] } } };
  const node = [
    { name: 'x', op: 'Placeholder', attr: { dtype: T, shape: { shape: shapeOf(-1, 2) } } },
    ...constants,
    { name: 'dense', op: '_FusedMatMul', input: ['x', 'kernel', 'bias'], attr: fusion },
    { name: 'y', op: 'Prelu', input: ['dense', 'slope'] },
  ];
  const info = (name) => ({ name, dtype: 'DT_FLOAT', tensorShape: shapeOf(-1, 2) });
  const json = {
    format: 'graph-model',
    signature: { inputs: { x: info('x:0') }, outputs: { y: info('y:0') } },
    modelTopology: { node, library: {}, versions: { producer: 1994 } },
    weightsManifest: [{ paths: ['shard1.bin', 'shard2.bin'], weights }],
  };
  return new Map([
    ['model.json', Buffer.from(JSON.stringify(json))],
    ['shard1.bin', Buffer.from('030104000038', 'hex')],
    ['shard2.bin', Buffer.from('00380000803e', 'hex')],
  ]);
}
