// The arithmetic that keeps an IndexedSlices sparse. Every other op makes it dense.

import { core } from '../wasm/module.js';
import { Reply, request } from '../values/wire.js';
import { runOp, type NameOption } from '../values/dispatch.js';
import { describeValue, invalidArgument } from '../base/errors.js';
import { IndexedSlices, type Gradient } from '../values/indexed-slices.js';
import { tidy } from '../values/lifetime.js';
import { graphBeingBuilt } from '../values/mode.js';
import type { Operand } from '../values/operand.js';
import { nameOption, shapeOf } from '../ops/arguments.js';
import { mul } from '../ops/math-arithmetic.js';
import { formatShape, type Tensor } from '../values/tensor.js';
import { observeDensifying } from './densify.js';
import { readGradients, toGradient, writeGradients } from './gradient-wire.js';
import type { DenseOrSparse } from '../ops/dense-or-sparse.js';

/** `scalar * x`. An `IndexedSlices` stays one. */
export function scalarMul(scalar: Operand, x: IndexedSlices, options?: NameOption): IndexedSlices;
export function scalarMul(scalar: Operand, x: Tensor, options?: NameOption): Tensor;
export function scalarMul(scalar: Operand, x: Operand, options?: NameOption): DenseOrSparse;
export function scalarMul(scalar: Operand, x: Operand, options?: NameOption): DenseOrSparse {
  const name = nameOption('scalarMul', options);
  const shape = shapeOf(scalar);
  if (shape?.length) {
    throw invalidArgument(`scalarMul() needs a scalar, but got shape ${formatShape(shape)}`);
  }
  if (!(x instanceof IndexedSlices)) return mul(scalar, x, { name });
  // Parts of its own, so that disposing one of the two leaves the other whole.
  const alias = (part: Tensor) => (part.isSymbolic ? part : runOp('Identity', [part]));
  const values = mul(scalar, x.values, { name });
  return new IndexedSlices(values, alias(x.indices), x.denseShape && alias(x.denseShape));
}

function requireAlike(terms: readonly DenseOrSparse[]): void {
  const shapes = terms.map(({ shape }) => shape).filter((shape) => shape?.includes(null) === false);
  const other = shapes.find((shape) => String(shape) !== String(shapes[0]));
  if (other === undefined) return;
  throw invalidArgument(
    `sumGradients() needs one shape, but got ${formatShape(shapes[0])} and ${formatShape(other)}`,
  );
}

/**
 * The sum of gradients of one variable, such as those of several batches. It is an `IndexedSlices`
 * if they all are. `null` is passed over, and is the sum of nothing.
 */
export function sumGradients(gradients: readonly Gradient[]): Gradient {
  if (!Array.isArray(gradients)) {
    throw invalidArgument(`sumGradients() needs an array, but got ${describeValue(gradients)}`);
  }
  observeDensifying();
  return tidy(() => {
    const terms = gradients.flatMap((each) => toGradient(each, undefined, 'A gradient') ?? []);
    requireAlike(terms);
    writeGradients(request(), terms);
    return readGradients(new Reply(core()._tl_sum_gradients(graphBeingBuilt()?.address ?? 0)))[0];
  });
}
