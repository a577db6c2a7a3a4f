// Keras 3's MultiHeadAttention takes the masks off its inputs, so that they are lost to the layers
// beside it, such as a residual sum. A model that keeps them gives it copies, which a file can hold.

import { identity } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Serialized, StoredConfig } from '../../engine/config.js';
import { KerasTensor, type LayerCall } from '../../engine/keras-tensor.js';
import type { Layer } from '../../engine/layer.js';
import { newName } from '../../engine/names.js';
import { mapInstances } from '../../engine/nested.js';
import { Rescaling } from '../preprocessing/numeric/rescaling.js';

/** In a file it is a rescaling by 1, since Keras's Identity gives back the very same tensor. */
class MaskedCopy extends Rescaling {
  override call(x: Tensor): Tensor {
    return identity(x);
  }

  /** So that a model does not list it. */
  override get isOperation(): boolean {
    return true;
  }

  override serialize(): Serialized {
    return { ...super.serialize(), module: this.module, registered_name: null };
  }

  override storedCall(inputs: unknown): [unknown[], StoredConfig] {
    return [[inputs], { training: false }];
  }
}

const makesMask = ({ className, config }: Layer) =>
  className === 'Masking' || ('maskZero' in config && !!config.maskZero);

function mayHaveMask({ source }: KerasTensor): boolean {
  const calls = new Set<LayerCall>([source]);
  for (const { layer, sources } of calls) {
    if (layer.family.some(makesMask)) return true;
    for (const each of sources) calls.add(each.source);
  }
  return false;
}

/** `inputs`, with a copy for each stand-in that may have a mask. */
export function withMaskedCopies<T>(inputs: T, { policy }: Layer): T {
  const copies = new Map<KerasTensor, unknown>();
  const copyOf = (x: KerasTensor) => {
    if (x.source.layer instanceof MaskedCopy || !mayHaveMask(x)) return x;
    if (copies.has(x)) return copies.get(x);
    const copy = new MaskedCopy({ name: newName('masked_copy'), scale: 1, dtype: policy.name });
    return copies.set(x, copy.invoke(x)).get(x);
  };
  return mapInstances(KerasTensor, inputs, copyOf) as T;
}
