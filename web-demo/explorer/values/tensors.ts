// Between the worker's tensors and the page's values.

import * as tl from 'tensorloom';

import { hasElements, type Value } from './value.js';

export async function readValue(tensor: tl.Tensor): Promise<Value> {
  const { dtype } = tensor;
  const shape = tensor.shape as number[];
  if (!hasElements(dtype)) return { dtype, shape, data: [] };
  const data = await (dtype === 'string' ? tensor.readBytes() : tensor.read());
  return { dtype, shape, data: data as Value['data'] };
}

export async function toNpy({ dtype, shape, data }: Value): Promise<Uint8Array> {
  using tensor = Array.isArray(data)
    ? tl.Tensor.fromBytes(data, { dtype, shape })
    : tl.tensor(data, { dtype, shape });
  return await tl.io.encodeNpy(tensor);
}
