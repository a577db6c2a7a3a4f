// Tensors to and from JSON.

import { isUtf8 } from 'node:buffer';

import { elementsFromJson, mapLeaves, shortenSingle } from '../base/json-elements.js';
import { isNarrowFloat } from '../base/plain-value.js';
import { tensor, type DType, type Tensor } from '../index.js';
import { jsonElements } from '../values/tensor-primitive.js';

export function tensorFromJson(value: unknown, dtype: DType): Tensor {
  return tensor(elementsFromJson(value, dtype), { dtype });
}

export async function tensorToJson(value: Tensor): Promise<unknown> {
  const { dtype } = value;
  if (dtype !== 'string')
    return jsonElements(value.array(), isNarrowFloat(dtype) ? shortenSingle : undefined);
  const strings = (await value.readBytes()) as Uint8Array[];
  let next = 0;
  return mapLeaves(value.array(), (text) => {
    const bytes = strings[next++];
    return isUtf8(bytes) ? text : { b64: Buffer.from(bytes).toString('base64') };
  });
}
