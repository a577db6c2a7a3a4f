// What layers ask of the shapes that they are built for.

import { invalidArgument } from '../../base/errors.js';
import type { Dims } from '../engine/nested.js';

/** The rank counts the batch. */
export function requireRank(shape: Dims | null, least: number, most = least): void {
  if (shape && shape.length >= least && shape.length <= most) return;
  const wanted = most === least ? least : `at least ${least}`;
  throw invalidArgument(`It needs an input of rank ${wanted}, with the batch first`);
}

/** A size on which the shape of a weight depends. */
export function knownSize(shape: Dims | null, axis: number): number {
  const size = shape?.at(axis);
  if (typeof size === 'number') return size;
  throw invalidArgument(`The size of its input's axis ${axis} must be known`);
}
