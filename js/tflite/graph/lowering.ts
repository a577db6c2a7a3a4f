// Adds the operators of a file's subgraphs to a graph, one after another.

import { invalidArgument, OpError } from '../../base/errors.js';
import { countElements } from '../../base/shape.js';
import { runOp } from '../../values/dispatch.js';
import type { Graph } from '../../values/graph.js';
import { graphBeingBuilt } from '../../values/mode.js';
import { Tensor } from '../../values/tensor.js';
import { Allowance } from '../file/allowance.js';
import { damaged } from '../file/flatbuffer.js';
import { itemAt } from '../file/model-file.js';
import type { FileTensor, ModelFile, Operator, Subgraph } from '../file/model-file.js';
import { findOperator, refuseOperators } from '../operators/index.js';
import { Call, type Program } from './call.js';
import { Constants } from './constants.js';
import { nodeNameFor, State } from './state.js';
import { Value, type Source } from './value.js';

const MAX_NESTING = 32;
// How often, on average, a file may have a subgraph inlined.
const MAX_INLININGS = 64;

/** The values of one use of a subgraph. */
export class Frame {
  readonly #graph = graphBeingBuilt()!;
  readonly #prefixes = new Map<FileTensor, string>();
  readonly #values = new Map<FileTensor, Value>();

  constructor(
    private readonly subgraph: Subgraph,
    private readonly program: Program,
  ) {
    // Before any other node can take a tensor's name.
    for (const tensor of new Set([...subgraph.inputs, ...subgraph.outputs, ...subgraph.tensors]))
      this.#prefixes.set(tensor, this.#graph.newNameScope(nodeNameFor(tensor.name)));
  }

  /** As a node's name, it means exactly the tensor's. */
  prefixOf(tensor: FileTensor): string {
    return this.#prefixes.get(tensor)!;
  }

  set(tensor: FileTensor, source: Source): Value {
    if (this.#values.has(tensor)) throw damaged(`'${tensor.name}' is given two values`);
    if (source instanceof Tensor && source.dtype !== tensor.dtype)
      throw invalidArgument(`'${tensor.name}' must be ${tensor.dtype}, but is ${source.dtype}`);
    const value = this.#valueOf(tensor, source);
    this.#values.set(tensor, value);
    return value;
  }

  get(tensor: FileTensor): Value {
    const { state, constants } = this.program;
    const known = this.#values.get(tensor);
    if (known) return known;
    if (tensor.isVariable)
      return this.#valueOf(tensor, state.read(state.kept(tensor), tensor.dtype));
    if (tensor.data.length === 0 && countElements(tensor.dims) > 0 && !tensor.sparsity.isPresent)
      throw damaged(`'${tensor.name}' is used before it has a value`);
    return this.set(tensor, constants.stored(tensor));
  }

  add(operator: Operator, lower: (call: Call) => Source | Source[]): void {
    const { outputs } = operator;
    const prefix = outputs[0]
      ? this.prefixOf(outputs[0])
      : this.#graph.newNameScope(operator.name.replace(/\W/g, ''));
    this.#graph.withScope({ prefix }, () => {
      const inputs = operator.inputs.map((tensor) => tensor && this.get(tensor));
      const results = [lower(new Call(operator, inputs, this.program))].flat();
      if (results.length !== outputs.length)
        throw invalidArgument(`It has ${outputs.length} outputs, but gives ${results.length}`);
      results.forEach((result, index) => {
        const name = this.prefixOf(outputs[index]);
        const named = result instanceof Tensor ? runOp('Identity', [result], {}, name) : result;
        this.set(outputs[index], named).origin = { operator, inputs };
      });
    });
  }

  #valueOf(tensor: FileTensor, source: Source): Value {
    const home = { graph: this.#graph, prefix: this.prefixOf(tensor) };
    const value = new Value(tensor, source, home, this.program.constants);
    if (!tensor.blocks) return value;
    const { scales, zeroPoints, blockSize: size } = tensor.blocks;
    const at = (index: number) => {
      const part = itemAt(this.subgraph.tensors, index, 'tensor');
      if (part.blocks) throw damaged(`the scales of '${tensor.name}' have scales of their own`);
      return this.get(part);
    };
    value.blocks = {
      scales: at(scales),
      zeroPoints: zeroPoints < 0 ? undefined : at(zeroPoints),
      size,
    };
    return value;
  }
}

/** About how much there is to lower. */
function weightOf({ tensors, operators }: Subgraph): number {
  const ofUse = (tensor?: FileTensor) => 1 + (tensor?.quantization?.scales.length ?? 0) / 64;
  const ofOperator = ({ inputs, outputs, customOptions }: Operator) =>
    [...inputs, ...outputs].reduce((sum, each) => sum + ofUse(each), 1 + customOptions.length / 64);
  return operators.reduce((sum, each) => sum + ofOperator(each), 1 + tensors.length);
}

/** Use it inside a `tidy`, with `graph` as the default, and then dispose its `constants`. */
export class Lowering implements Program {
  readonly constants: Constants;
  readonly state: State;
  readonly work: Allowance;
  readonly #active: Subgraph[] = [];
  readonly #once = new Set<Subgraph>();

  constructor(
    private readonly file: ModelFile,
    graph: Graph,
  ) {
    this.constants = new Constants(file.size);
    this.state = new State(graph, this.constants.memory);
    const weight = file.subgraphs.reduce((sum, each) => sum + weightOf(each), 0);
    this.work = new Allowance(Math.min(MAX_INLININGS * weight, file.size), 'nodes');
  }

  subgraph(index: number): Subgraph {
    return itemAt(this.file.subgraphs, index, 'subgraph');
  }

  inline(subgraph: Subgraph, inputs: Source[]): Value[] {
    const { length } = subgraph.inputs;
    if (inputs.length !== length)
      throw invalidArgument(`Its subgraph takes ${length} inputs, but is given ${inputs.length}`);
    const frame = this.lower(subgraph, (_, index) => inputs[index]);
    return subgraph.outputs.map((tensor) => frame.get(tensor));
  }

  runOnce(subgraph: Subgraph): void {
    this.#once.add(subgraph);
  }

  /** Call it last: a variable's reads tell its shape better than its first value does. */
  addSetUp(): void {
    for (const subgraph of this.#once) {
      this.inline(subgraph, []);
      this.state.variableSetUp.push(...this.state.takeEffects());
    }
  }

  lower(subgraph: Subgraph, inputAt: (name: string, index: number) => Source): Frame {
    if (this.#active.includes(subgraph)) throw damaged('a subgraph calls itself');
    if (this.#active.push(subgraph) > MAX_NESTING)
      throw invalidArgument(`Subgraphs are nested more than ${MAX_NESTING} deep`);
    this.work.spend(weightOf(subgraph));
    const lowerings = subgraph.operators.map(
      (operator) => findOperator(operator) ?? refuseOperators(this.file),
    );
    const frame = new Frame(subgraph, this);
    subgraph.inputs.forEach((each, index) => frame.set(each, inputAt(frame.prefixOf(each), index)));
    subgraph.operators.forEach((operator, index) => {
      try {
        frame.add(operator, lowerings[index]);
      } catch (cause) {
        if (!(cause instanceof OpError)) throw cause;
        throw new OpError(cause.code, `Operator ${index}, ${operator.name}: ${cause.message}`, {
          cause,
        });
      }
    });
    this.#active.pop();
    return frame;
  }
}
