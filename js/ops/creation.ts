// The functions that make tensors from JavaScript's values.

import { core } from '../wasm/module.js';
import { Reply, request } from '../values/wire.js';
import { requireName, runOp, type NameOption } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { invalidArgument, OpError } from '../base/errors.js';
import { IndexedSlices } from '../values/indexed-slices.js';
import { executingEagerly, graphBeingBuilt } from '../values/mode.js';
import { summarizeOperand, toTensor, type Operand } from '../values/operand.js';
import { checkOptions } from '../base/options.js';
import { constantDType, tensorDType, type PlainValue, type Summary } from '../base/plain-value.js';
import { checkShape } from '../base/shape.js';
import { tensorFromBytes, tensorFromPlain } from '../values/tensor-encode.js';
import type { Shape, Tensor } from '../values/tensor.js';
import { dtypeOfArray, isTypedArray } from '../base/typed-arrays.js';

/** Options for `tensor` and `constant`. */
export interface TensorOptions {
  /** The shape to lay the elements out in, or to fill with a single one. */
  shape?: readonly number[];
  /** A value that does not fit the dtype is an error. */
  dtype?: DType;
}

/** Options for `zeros`, `ones` and `convertToTensor`. */
export interface DTypeOptions extends NameOption {
  dtype?: DType;
}

/** An eager tensor of the data and, if that is one element, the shape that it is to fill. */
interface Content {
  value: Tensor;
  fillShape: number[] | null;
}

function toContent(data: unknown, options: TensorOptions, infer: (of: Summary) => DType): Content {
  const shape = options.shape === undefined ? undefined : checkShape(options.shape, 'shape');
  const dtype = options.dtype ?? infer(summarizeOperand(data));
  const partType = dtype === 'complex64' ? 'float32' : dtype === 'complex128' ? 'float64' : null;
  if (dtypeOfArray(data) === partType) {
    return { value: tensorFromBytes(data, dtype, shape), fillShape: null };
  }
  const isElement = !Array.isArray(data) && (dtype === 'string' || !isTypedArray(data));
  const value = tensorFromPlain(data, dtype, isElement ? undefined : shape, 'The data');
  return { value, fillShape: isElement && shape ? shape : null };
}

function toEager({ value, fillShape }: Content): Tensor {
  if (!fillShape) return value;
  try {
    request().shape(fillShape, 'shape');
    return new Reply(core()._tl_fill(value.handle)).tensor();
  } finally {
    value.dispose();
  }
}

/**
 * An eager tensor from an element, nested arrays or a typed array, even while a graph is being
 * built. Numbers give `float32`, or `float64` if one is a whole number that float32 would round,
 * such as an id or a time. Bigints give `int64`, and a typed array keeps its type. For a complex
 * dtype, elements are numbers or `{ re, im }`, or a typed array as `data()` returns it.
 *
 * @example
 * tl.tensor([[1, 2], [3, 4]]);
 * tl.tensor(new Int32Array(6), { shape: [2, 3] });
 */
export function tensor(data: PlainValue, options: TensorOptions = {}): Tensor {
  checkOptions<TensorOptions & NameOption>('tensor', options, 'shape', 'dtype');
  return toEager(toContent(data, options, tensorDType));
}

/**
 * Like `tensor`, with TensorFlow's inference, in which whole numbers give `int32`. In a graph, it
 * adds a `Const` node.
 */
export function constant(data: PlainValue, options: TensorOptions & NameOption = {}): Tensor {
  checkOptions('constant', options, 'shape', 'dtype');
  requireName(options.name);
  const graph = graphBeingBuilt();
  const content = toContent(data, options, constantDType);
  if (!graph) return toEager(content);
  try {
    return graph.addConstant(content.value, options.name, content.fillShape);
  } finally {
    content.value.dispose();
  }
}

/**
 * A tensor unchanged, an `IndexedSlices` made dense with repeated indices summed, or a plain value
 * as a `constant`. Throws if a tensor does not have the `dtype` given.
 */
export function convertToTensor(value: Operand, options: DTypeOptions = {}): Tensor {
  checkOptions('convertToTensor', options, 'dtype');
  const ownDType = summarizeOperand(value).tensorDType;
  if (!ownDType) return constant(value as PlainValue, options);
  if (options.dtype !== undefined && options.dtype !== ownDType) {
    throw invalidArgument(`Expected a tensor of ${options.dtype}, but got one of ${ownDType}`);
  }
  return value instanceof IndexedSlices ? value.toDense() : toTensor(value, undefined, 'The value');
}

function filled(shape: Operand, element: PlainValue, dtype: DType, name: string): Tensor {
  if (!summarizeOperand(shape).tensorDType) {
    return constant(element, { shape: checkShape(shape, 'shape'), dtype, name });
  }
  return runOp('Fill', [shape, element], { T: dtype }, name);
}

/** A tensor of zeros, `float32` by default. In a graph, it is one small `Const`. */
export function zeros(shape: Operand, options: DTypeOptions = {}): Tensor {
  checkOptions('zeros', options, 'dtype');
  const { dtype = 'float32', name = 'zeros' } = options;
  return filled(shape, dtype === 'string' ? '' : 0, dtype, name);
}

/** A tensor of ones, `float32` by default. In a graph, it is one small `Const`. */
export function ones(shape: Operand, options: DTypeOptions = {}): Tensor {
  checkOptions('ones', options, 'dtype');
  const { dtype = 'float32', name = 'ones' } = options;
  return filled(shape, 1, dtype, name);
}

/**
 * A graph's input, to be fed when it is run. `null` is an unknown dimension, and with no shape any
 * may be fed.
 *
 * @example
 * const x = graph.asDefault(() => tl.placeholder('float32', { shape: [null, 3], name: 'x' }));
 */
export function placeholder(
  dtype: DType,
  options: { shape?: Readonly<Shape> } & NameOption = {},
): Tensor {
  checkOptions('placeholder', options, 'shape');
  if (executingEagerly()) {
    throw new OpError(
      'FAILED_PRECONDITION',
      'placeholder() needs a graph: call it inside graph.asDefault(), ' +
        'or after disableEagerExecution()',
    );
  }
  return runOp('Placeholder', [], { dtype, shape: options.shape }, options.name);
}
