// A mask goes from layer to layer beside its tensor, and is false at the steps that are padding.

import { Tensor } from '../../values/tensor.js';
import { instancesIn, mapInstances, type Nested } from './nested.js';

/** Arranged like the tensors that it is for. */
export type Mask = Nested<Tensor | undefined>;

const masks = new WeakMap<Tensor, Tensor>();

export const maskOf = (tensor: Tensor): Tensor | undefined => masks.get(tensor);

/** `undefined` if none of them has one. */
export function masksOf(tensors: unknown): Mask {
  return instancesIn(Tensor, tensors).some(maskOf)
    ? mapInstances(Tensor, tensors, maskOf)
    : undefined;
}

/** Returns `tensor`. A mask that it has already stays. */
export function withMask(tensor: Tensor, mask: Tensor | undefined): Tensor {
  if (mask && !masks.has(tensor)) masks.set(tensor, mask);
  return tensor;
}

export const dropMask = (tensor: Tensor): void => void masks.delete(tensor);
