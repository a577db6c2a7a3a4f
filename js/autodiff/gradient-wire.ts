// How gradients cross to the module. bindings/gradient_wire.h is the other end.

import type { Reply, request } from '../values/wire.js';
import { requireUsable } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { IndexedSlices, type Gradient } from '../values/indexed-slices.js';
import { graphBeingBuilt } from '../values/mode.js';
import { toTensor, type Operand } from '../values/operand.js';
import { Tensor } from '../values/tensor.js';
import { Variable } from '../variables/variable.js';

/** What a gradient can be taken with respect to. */
export type GradientSource = Tensor | Variable;

/** @internal */
export function readGradients(reply: Reply): Gradient[] {
  return reply.list(() => {
    const values = reply.optionalTensor();
    const indices = reply.optionalTensor();
    const denseShape = reply.optionalTensor();
    return indices ? new IndexedSlices(values!, indices, denseShape) : values;
  });
}

/** @internal */
export function writeGradients(
  writer: ReturnType<typeof request>,
  gradients: readonly Gradient[],
): ReturnType<typeof request> {
  writer.number(gradients.length);
  for (const gradient of gradients) {
    if (gradient instanceof IndexedSlices) {
      writer.tensor(gradient.values).tensor(gradient.indices).tensor(gradient.denseShape);
    } else {
      writer.tensor(gradient).tensor(null).tensor(null);
    }
  }
  return writer;
}

/**
 * A user's gradient for `like`, whose dtype a plain value takes. Call it inside a `tidy`.
 * @internal
 */
export function toGradient(
  value: Operand | null | undefined,
  like: GradientSource | undefined,
  what: string,
): Gradient {
  if (value === null || value === undefined) return null;
  const gradient = value instanceof IndexedSlices ? value : toTensor(value, like?.dtype, what);
  for (const part of gradient instanceof Tensor ? [gradient] : gradient.parts) {
    requireUsable(part, what);
  }
  return gradient;
}

/**
 * The tensor by which the core knows a source in the current mode.
 * @internal
 */
export function sourceTensor(source: unknown, caller: string): Tensor {
  const graph = graphBeingBuilt();
  if (source instanceof Variable) return source.resourceIn(graph);
  if (!(source instanceof Tensor)) {
    throw invalidArgument(
      `${caller} differentiates with respect to tensors and variables, ` +
        `but was given ${describeValue(source)}`,
    );
  }
  requireUsable(source, caller);
  return graph ? graph.pin(source) : source;
}

/**
 * What is differentiated, as a tensor. Call it inside a `tidy`.
 * @internal
 */
export function targetTensor(target: unknown, caller: string): Tensor {
  if (target instanceof Variable) return target.resourceIn(graphBeingBuilt());
  if (target instanceof IndexedSlices) return target.toDense();
  if (target instanceof Tensor) return sourceTensor(target, caller);
  throw invalidArgument(
    `${caller} needs a tensor to differentiate, but got ${describeValue(target)}`,
  );
}

/** @internal */
export function asList<T>(value: T | readonly T[]): readonly T[] {
  return Array.isArray(value) ? value : [value as T];
}

/**
 * The upstream gradients that a user gave for one target, or for an array of them.
 * @internal
 */
export function upstreamGradients(
  given: Operand | readonly (Operand | null)[] | undefined,
  targets: unknown,
  what: string,
): Gradient[] {
  if (given === undefined) return [];
  const list = (Array.isArray(targets) ? asList(given) : [given]) as (Operand | null)[];
  const likes = asList(targets) as GradientSource[];
  return Array.from(list, (each, index) => toGradient(each, likes[index], what));
}
