// One step of an optimizer. Its checks all run before its first write, and its writes run in order,
// so a step that fails changes nothing. In a graph, control inputs say so.

import { applyOp, dispatch, runOp, type OpAttrs, type Operand } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { invalidArgument } from '../base/errors.js';
import { gpuIfEnabled } from '../wasm/gpu-link.js';
import { IndexedSlices } from '../values/indexed-slices.js';
import { executingEagerly } from '../values/mode.js';
import { signatureOf } from '../registry/op-signature.js';
import { isTensorLike, summarizeOperand, toTensor } from '../values/operand.js';
import type { Operation } from '../values/operation.js';
import { gather } from '../ops/gather.js';
import { add, pow } from '../ops/math-arithmetic.js';
import { cast } from '../ops/math-functions.js';
import { controlDependencies } from '../values/scopes.js';
import { formatShape, type Shape, type Tensor } from '../values/tensor.js';
import { isHalf } from '../base/typed-arrays.js';
import {
  mapValues,
  sumRepeated,
  valuesOf,
  widen,
  workingDType,
  type DenseOrSparse,
} from '../ops/dense-or-sparse.js';
import { Variable } from '../variables/variable.js';

function fits(shape: Shape, expected: Shape): boolean {
  if (shape === null || expected === null) return true;
  const agrees = (size: number | null, axis: number) =>
    size === null || expected[axis] === null || size === expected[axis];
  return shape.length === expected.length && shape.every(agrees);
}

function isEagerOnCpu(variable: Variable, { values, indices }: IndexedSlices): boolean {
  if (!executingEagerly()) return false;
  return !gpuIfEnabled() || [variable, values, indices].every(({ device }) => device === 'cpu');
}

/** Use it inside a `tidy`. */
export class Step {
  /** In a graph, the node that runs after all the others. */
  lastWrite: Operation | undefined;
  readonly #iterations: Variable;
  readonly #scalars = new Map<string, Tensor>();
  #waitFor: (Tensor | Operation)[] = [];
  readonly #learningRate: Tensor;

  constructor(iterations: Variable, learningRate: Tensor) {
    this.#iterations = iterations;
    this.#learningRate = learningRate;
    this.#waitFor.push(learningRate);
  }

  /** `given` as a gradient that fits `variable`, in its working dtype, with repeated indices summed. */
  check(given: Operand, variable: Variable): DenseOrSparse {
    const what = `The gradient for variable '${variable.name}'`;
    const { dtype } = variable;
    const givenDType = isTensorLike(given)
      ? given.dtype
      : (summarizeOperand(given).tensorDType ?? dtype);
    if (givenDType !== dtype) {
      throw invalidArgument(`${what} must be ${dtype}, but is ${givenDType}`);
    }
    const gradient =
      given instanceof IndexedSlices ? given : widen(toTensor(given, workingDType(dtype), what));
    if (gradient instanceof IndexedSlices && !isHalf(dtype) && isEagerOnCpu(variable, gradient)) {
      const { values, indices, denseShape } = gradient;
      const inputs = [
        variable.resource(),
        values,
        indices,
        denseShape ?? (variable.shape as number[]),
      ];
      const [sums, unique] = applyOp('_CheckAndSumRows', inputs);
      return new IndexedSlices(sums, unique);
    }
    const { shape } = variable;
    const requireShape = (actual: Shape, expected: Shape, part = 'shape') => {
      if (fits(actual, expected)) return;
      throw invalidArgument(
        `${what} must have ${part} ${formatShape(expected)}, but has ${formatShape(actual)}`,
      );
    };
    requireShape(gradient.shape, shape);
    let expected = shape;
    let summed = gradient;
    if (gradient instanceof IndexedSlices) {
      expected = shape && [null, ...shape.slice(1)];
      requireShape(gradient.values.shape, expected, 'values of shape');
      // Reading the rows checks the indices.
      this.#waitFor.push(gather(variable, gradient.indices));
      summed = sumRepeated(new IndexedSlices(gradient.values, gradient.indices));
    }
    if (valuesOf(summed).isSymbolic) {
      summed = mapValues(summed, (values) => runOp('EnsureShape', [values], { shape: expected }));
    }
    return summed;
  }

  /** Has the writes wait until `gradient` is computed. */
  require(gradient: DenseOrSparse): void {
    this.#waitFor.push(valuesOf(gradient));
  }

  /** A scalar that is computed once for all the variables of a dtype. */
  shared(name: string, dtype: DType, compute: () => Tensor): Tensor {
    const key = `${name} ${dtype}`;
    if (!this.#scalars.has(key)) this.#scalars.set(key, compute());
    return this.#scalars.get(key)!;
  }

  learningRate(dtype: DType): Tensor {
    const rate = this.#learningRate;
    return rate.dtype === dtype ? rate : this.shared('rate', dtype, () => cast(rate, dtype));
  }

  constant(value: number, dtype: DType): Tensor {
    return this.shared(`${value}`, dtype, () => toTensor(value, dtype, 'A setting'));
  }

  /** This step's number, from 1. */
  count(dtype: DType): Tensor {
    return this.shared('count', dtype, () => add(cast(this.#iterations, dtype), 1));
  }

  /** What Adam and its kin take: this step's powers of the betas, the rate, and the settings. */
  momentScalars(
    settings: readonly [beta1: number, beta2: number, epsilon: number],
    dtype: DType,
  ): Tensor[] {
    const powers = settings
      .slice(0, 2)
      .map((beta) => this.shared(`power of ${beta}`, dtype, () => pow(beta, this.count(dtype))));
    return [...powers, this.learningRate(dtype), ...settings.map((x) => this.constant(x, dtype))];
  }

  /** Calls `fn`, whose ops run after every check and every write so far. */
  after<T>(fn: () => T): T {
    return controlDependencies(this.#waitFor, fn);
  }

  /** Applies an op that changes variables. A `Variable` among the inputs is passed by handle. */
  write(type: string, inputs: Operand[], attrs?: OpAttrs): void {
    const operands = inputs.map((input) => (input instanceof Variable ? input.resource() : input));
    const result = this.after(() => dispatch(signatureOf(type), operands, attrs, undefined));
    if (Array.isArray(result)) return;
    this.lastWrite = result;
    this.#waitFor = [result];
  }
}
