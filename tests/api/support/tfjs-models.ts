// Writes TensorFlow.js graph models as its converter lays them out.

import { bytesOf } from './model-server.js';

export const base64 = (text: string) => Buffer.from(text).toString('base64');

export function constant(name: string, dtype: string, shape: number[]) {
  const tensorShape = { dim: shape.map((size) => ({ size: String(size) })) };
  const attr = { dtype: { type: dtype }, value: { tensor: { dtype, tensorShape } } };
  return { name, op: 'Const', attr };
}

export const placeholder = (name: string, type: string) => ({
  name,
  op: 'Placeholder',
  attr: { dtype: { type } },
});

export const joinBytes = (...parts: ArrayBufferView[]) =>
  Buffer.concat(parts.map((part) => new Uint8Array(part.buffer, part.byteOffset, part.byteLength)));

/** The model's files, with `data` cut into shards of `shardSize` bytes. */
export function tfjsFiles(json: object, weights: object[], data: Uint8Array, shardSize = 7) {
  const shards = Array.from({ length: Math.ceil(data.length / shardSize) }, (_, i) => {
    return [`shard ${i + 1}.bin`, data.subarray(i * shardSize, (i + 1) * shardSize)] as const;
  });
  const weightsManifest = [{ paths: shards.map(([name]) => name), weights }];
  const text = JSON.stringify({ format: 'graph-model', ...json, weightsManifest }, null, 1);
  return new Map<string, Uint8Array>([['model.json', bytesOf(text)], ...shards]);
}

/** `y = relu(x @ [[1, 2], [-1, 0.5]] + [[0.5, -1]]) * 3`, with each weight stored another way. */
export function tfjsDense() {
  const T = { type: 'DT_FLOAT' };
  const fused_ops = { list: { s: ['BiasAdd', 'Relu'].map(base64) } };
  const node = [
    placeholder('x', 'DT_FLOAT'),
    constant('w', 'DT_FLOAT', [2, 2]),
    constant('b', 'DT_FLOAT', [1, 2]),
    constant('n', 'DT_INT64', []),
    {
      name: 'dense',
      op: '_FusedMatMul',
      input: ['x', 'w', 'b'],
      attr: { T, fused_ops, num_args: { i: '1' } },
    },
    { name: 'factor', op: 'Cast', input: ['n'], attr: { SrcT: { type: 'DT_INT64' }, DstT: T } },
    { name: 'Identity', op: 'Mul', input: ['dense', 'factor'], attr: { T } },
  ];
  const signature = { inputs: { x: { name: 'x:0' } }, outputs: { y: { name: 'Identity:0' } } };
  const eighths = { dtype: 'uint8', scale: 0.125, min: -1 };
  const weights = [
    { name: 'w', shape: [2, 2], dtype: 'float32', quantization: { dtype: 'float16' } },
    { name: 'b', shape: [1, 2], dtype: 'float32', quantization: eighths },
    { name: 'n', shape: [], dtype: 'int32' },
  ];
  const halves = Uint16Array.of(0x3c00, 0x4000, 0xbc00, 0x3800);
  const data = joinBytes(halves, Uint8Array.of(12, 0), Int32Array.of(3));
  return tfjsFiles({ modelTopology: { node }, signature }, weights, data, 5);
}
