// Keras 3's MultiHeadAttention takes the masks off its inputs, so that they are lost to the layers
// beside it, such as a residual sum. A model that keeps them gives it copies, which a file can hold.

import { identity } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { Serialized } from '../../engine/config.js';
import { KerasTensor, type LayerCall } from '../../engine/keras-tensor.js';
import { Layer } from '../../engine/layer.js';
import { mapInstances } from '../../engine/nested.js';

class MaskedCopy extends Layer {
  static override readonly className = 'MaskedCopy';
  static override readonly defaults = {};
  override supportsMasking = true;

  call(x: Tensor): Tensor {
    return identity(x);
  }

  override get isOperation(): boolean {
    return true;
  }

  /** Keras's Identity would give back the very same tensor. */
  override serialize(): Serialized {
    const config = { ...this.getConfig(), scale: 1 };
    return { ...super.serialize(), class_name: 'Rescaling', config };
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
export function withMaskedCopies<T>(inputs: T, attention: Layer): T {
  const copies = new Map<KerasTensor, unknown>();
  const copyOf = (x: KerasTensor) => {
    if (x.source.layer instanceof MaskedCopy || !mayHaveMask(x)) return x;
    if (!copies.has(x)) copies.set(x, new MaskedCopy({ dtype: attention.policy.name }).invoke(x));
    return copies.get(x);
  };
  return mapInstances(KerasTensor, inputs, copyOf) as T;
}
