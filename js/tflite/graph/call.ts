// One operator with its inputs, as the function that lowers it sees it.

import { invalidArgument } from '../../base/errors.js';
import type { Tensor } from '../../values/tensor.js';
import type { Fields, Read } from '../file/flatbuffer.js';
import type { FileTensor, Operator, Subgraph } from '../file/model-file.js';
import type { Constants } from './constants.js';
import type { State } from './state.js';
import type { Source, Value } from './value.js';

/** What an operator can ask of the lowering of the whole file. */
export interface Program {
  readonly state: State;
  readonly constants: Constants;
  subgraph(index: number): Subgraph;
  /** Adds a subgraph's nodes to the graph that is being built, and gives its outputs. */
  inline(subgraph: Subgraph, inputs: Source[]): Value[];
  /** Has a subgraph run when the model is loaded. */
  runOnce(subgraph: Subgraph): void;
}

export class Call {
  constructor(
    readonly operator: Operator,
    /** An optional one may be absent. */
    readonly given: (Value | undefined)[],
    readonly program: Program,
  ) {}

  input(index: number): Value {
    const value = this.given[index];
    if (value) return value;
    throw invalidArgument(`Its input ${index} is missing`);
  }

  /** Like `input`, for one that must have that many axes. */
  inputOfRank(index: number, rank: number): Value {
    const value = this.input(index);
    if (value.dims.length === rank) return value;
    throw invalidArgument(`Its input ${index} must have rank ${rank}, but is [${value.dims}]`);
  }

  get inputs(): Value[] {
    return this.given.map((_, index) => this.input(index));
  }

  tensor(index: number): Tensor {
    return this.input(index).tensor;
  }

  get tensors(): Tensor[] {
    return this.inputs.map(({ tensor }) => tensor);
  }

  output(index = 0): FileTensor {
    const tensor = this.operator.outputs[index];
    if (tensor) return tensor;
    throw invalidArgument(`Its output ${index} is missing`);
  }

  options<const F extends Fields>(fields: F): Read<F> {
    return this.operator.options.read(fields);
  }
}

/** Adds an operator's nodes, and gives its outputs. */
export type Lower = (call: Call) => Source | Source[];

export type Operators = Readonly<Record<string, Lower>>;
