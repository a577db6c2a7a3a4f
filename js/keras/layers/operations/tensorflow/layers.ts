// The layers in which Keras 2 records TensorFlow's functions and ops.

import { invalidArgument, OpError } from '../../../../base/errors.js';
import { fromAttrValue } from '../../../../proto/attr-value.js';
import { messageFromJson } from '../../../../proto/json-parser.js';
import { lengthAttrOf, signatureOf } from '../../../../registry/op-signature.js';
import { leavesOf } from '../../../../trace/nest.js';
import { camelCase, type StoredConfig } from '../../../engine/config.js';
import type { CallOptions, LayerOptions } from '../../../engine/layer.js';
import { namesOf, type Arguments } from '../definition.js';
import { OpLayer } from '../operation.js';
import { currentArguments, findFunction, type TensorFlowFunction } from './table.js';

/** Keras 2's `TFOpLambda` and `SlicingOpLambda`. */
export class TensorFlowFunctionLayer extends OpLayer<TensorFlowFunction> {
  constructor(
    op: TensorFlowFunction,
    readonly storedClass: string,
    /** As in `tf.math.add`. */
    readonly symbol: string,
    options: LayerOptions,
  ) {
    super(op, {}, options);
  }

  override get className(): string {
    return this.storedClass;
  }

  override get countsAsLayer(): boolean {
    return true;
  }

  override argumentsOf(inputs: unknown, call: CallOptions): Arguments {
    return currentArguments(this.op, super.argumentsOf(inputs, call));
  }

  /** A function of Keras 3's ops that does the same, with the arguments for it. */
  portableCall(inputs: unknown, call: CallOptions): [TensorFlowFunction, Arguments] | undefined {
    return this.op.isPortable ? [this.op, this.argumentsOf(inputs, call)] : undefined;
  }

  override getConfig(): StoredConfig {
    throw new OpError(
      'UNIMPLEMENTED',
      `The layer '${this.name}' applies ${this.symbol} in a way that Keras 3 has no op for. ` +
        'Save the model as a SavedModel',
    );
  }
}

/** The functions whose inputs and settings start with those of an op, in the same order. */
const FUNCTIONS_OF_OPS: Record<string, string> = {
  Abs: 'math.abs',
  Add: 'math.add',
  AddV2: 'math.add',
  BiasAdd: 'nn.bias_add',
  ConcatV2: 'concat',
  Exp: 'math.exp',
  ExpandDims: 'expand_dims',
  Identity: 'identity',
  LeakyRelu: 'nn.leaky_relu',
  Log: 'math.log',
  MatMul: 'linalg.matmul',
  Max: 'math.reduce_max',
  Maximum: 'math.maximum',
  Mean: 'math.reduce_mean',
  Min: 'math.reduce_min',
  Minimum: 'math.minimum',
  Mul: 'math.multiply',
  Neg: 'math.negative',
  Pack: 'stack',
  Pow: 'math.pow',
  RealDiv: 'realdiv',
  Relu: 'nn.relu',
  Relu6: 'nn.relu6',
  Reshape: 'reshape',
  Rsqrt: 'math.rsqrt',
  Sigmoid: 'math.sigmoid',
  Softmax: 'nn.softmax',
  Softplus: 'math.softplus',
  Sqrt: 'math.sqrt',
  Square: 'math.square',
  Squeeze: 'squeeze',
  StridedSlice: 'strided_slice',
  Sub: 'math.subtract',
  Sum: 'math.reduce_sum',
  Tanh: 'math.tanh',
  Transpose: 'transpose',
  Cast: 'cast',
};

/** `TensorFlowOpLayer`, from before TensorFlow 2.4: one node, some of whose inputs are constants. */
export class TensorFlowNodeLayer extends TensorFlowFunctionLayer {
  readonly #type: string;
  readonly #attrs: Arguments;
  /** By their positions among the node's inputs. */
  readonly #constants: Arguments;

  constructor(op: TensorFlowFunction, config: StoredConfig, options: LayerOptions) {
    const { op: type, attr } = messageFromJson('NodeDef', config.node_def);
    super(op, 'TensorFlowOpLayer', `the op ${type}`, options);
    const declared = Object.entries(attr).filter(([key]) => !key.startsWith('_'));
    this.#type = type;
    this.#attrs = Object.fromEntries(
      declared.map(([key, each]) => [camelCase(key), fromAttrValue(each)]),
    );
    this.#constants = { ...(config.constants as object) };
  }

  override argumentsOf(inputs: unknown): Arguments {
    const flat = leavesOf(inputs);
    for (const [index, value] of Object.entries(this.#constants))
      flat.splice(Number(index), 0, value);
    const named = signatureOf(this.#type).def.inputArg.map((arg) => {
      const count = this.#attrs[camelCase(lengthAttrOf(arg))];
      const length = Array.isArray(count) ? count.length : Number(count);
      return [camelCase(arg.name), lengthAttrOf(arg) ? flat.splice(0, length) : flat.shift()];
    });
    if (flat.length > 0) throw invalidArgument(`It has more inputs than ${this.#type} takes`);
    return { ...this.#attrs, ...Object.fromEntries(named) };
  }

  override portableCall(inputs: unknown): [TensorFlowFunction, Arguments] | undefined {
    const portable = findFunction(FUNCTIONS_OF_OPS[this.#type] ?? '');
    if (!portable) return undefined;
    const given = this.argumentsOf(inputs);
    const names = namesOf(portable);
    const operands = this.op.inputs.map(({ name }, index) => [names[index], given[name]]);
    // The attributes that the function lacks only name dtypes and count inputs.
    const attrs = Object.entries(
      currentArguments(portable, { ...this.#attrs, dtype: this.#attrs.DstT }),
    );
    return [
      portable,
      Object.fromEntries([...attrs.filter(([key]) => names.includes(key)), ...operands]),
    ];
  }
}
