// The graph that a model's layers come to at inference, which is planned and run like a file's.

import type { DType } from '../../base/dtype.js';
import { OpError } from '../../base/errors.js';
import { asNodeName, nameMaker } from '../../base/unique-names.js';
import { LoadedModel, ModelSource, type VariableNode } from '../../model/loaded-model.js';
import { saveModel } from '../../model/export/save-model.js';
import { DEFAULT_SIGNATURE, describeTensor, type Signature } from '../../model/signature.js';
import { placeholder } from '../../ops/creation.js';
import { identity } from '../../ops/shape.js';
import { decodeMessage } from '../../proto/codec.js';
import type { FileDestination } from '../../platform/locate.js';
import type { Files } from '../../files/write.js';
import { Session, type SessionOptions } from '../../run/session.js';
import { isPlainObject } from '../../trace/nest.js';
import { trace } from '../../trace/trace.js';
import { Assumptions } from '../../values/assumptions.js';
import { Graph } from '../../values/graph.js';
import { tidy } from '../../values/lifetime.js';
import { traceInto } from '../../values/mode.js';
import type { Operation } from '../../values/operation.js';
import { controlDependencies } from '../../values/scopes.js';
import { Tensor } from '../../values/tensor.js';
import { core } from '../../wasm/module.js';
import { KerasTensor } from '../engine/keras-tensor.js';
import { instancesIn, type Dims, type Nested } from '../engine/nested.js';
import type { Network } from '../engine/network.js';
import { withScope } from '../engine/scopes.js';
import { countChanges } from '../engine/weighted.js';

/** The keys of a signature: those of an object, or else the layers' names. */
export function keysOf(nest: Nested<KerasTensor>): string[] {
  const namesIn = (item: unknown, key?: string): string[] =>
    isPlainObject(item)
      ? Object.keys(item)
          .sort()
          .flatMap((each) => namesIn(item[each], each))
      : instancesIn(KerasTensor, item).map(({ name }) => key ?? name);
  return namesIn(nest).map(nameMaker([]));
}

const byKey = <T>(keys: string[], values: readonly T[]) =>
  Object.fromEntries(keys.map((key, index) => [key, values[index]]));

function infer(network: Network, inputs: Tensor[]): Tensor[] {
  const scope = { isTraining: false, losses: undefined };
  return instancesIn(
    Tensor,
    withScope(scope, () => network.wiring.repeat(inputs)),
  );
}

type InputSpec = { name: string; dtype: DType; shape: Dims };

function declaredInputs({ wiring }: Network): InputSpec[] {
  const keys = keysOf(wiring.inputs);
  return wiring.flatInputs.map(({ dtype, shape }, i) => ({
    name: keys[i],
    dtype,
    shape: shape as Dims,
  }));
}

/** Keras takes a batch of any size, whatever the input declares. Only states fix the size. */
function withAnyBatch(network: Network): InputSpec[] | undefined {
  const specs = declaredInputs(network);
  const isFixed = specs.some(({ shape }) => typeof shape[0] === 'number');
  if (!isFixed || network.isStateful) return undefined;
  return specs.map((spec) => ({
    ...spec,
    shape: spec.shape.map((size, axis) => (axis ? size : null)),
  }));
}

function buildInto(graph: Graph, network: Network, specs: InputSpec[]): Signature {
  core().keepProgramOrder(graph.native);
  const inputs = specs.map(({ name, dtype, shape }) =>
    placeholder(dtype, { shape, name: asNodeName(name) }),
  );
  const results = infer(network, inputs);
  // Fetching any output updates the states.
  const updates = graph.readOperations(core().lastEffect(graph.native));
  const outputs = controlDependencies(updates, () => results.map((each) => identity(each)));
  return {
    inputs: byKey(keysOf(network.wiring.inputs), inputs.map(describeTensor)),
    outputs: byKey(keysOf(network.wiring.outputs), outputs.map(describeTensor)),
  };
}

class LoweredModel extends LoadedModel {
  readonly #network: Network;
  readonly #specs: InputSpec[];

  static of(network: Network, options: SessionOptions): LoweredModel {
    const relaxed = withAnyBatch(network);
    try {
      if (relaxed) return new LoweredModel(network, relaxed, options);
    } catch (error) {
      // Some layer needs to know the size.
      if (!(error instanceof OpError)) throw error;
    }
    return new LoweredModel(network, declaredInputs(network), options);
  }

  constructor(network: Network, specs: InputSpec[], options: SessionOptions) {
    const graph = new Graph();
    let signature: Signature;
    try {
      // With assumptions of its own, so that a trace around it takes on none.
      const build = () => traceInto(graph, () => tidy(() => buildInto(graph, network, specs)));
      signature = new Assumptions(graph).gather(build);
    } catch (error) {
      graph.dispose();
      throw error;
    }
    super({ graph, toMessage: () => decodeMessage('GraphDef', graph.toGraphDef()) }, options);
    this.signatures = { [DEFAULT_SIGNATURE]: signature };
    this.#network = network;
    this.#specs = specs;
  }

  /** The graph has captured the layers' variables, and only a run gives those. */
  override variableOf(node: Operation): VariableNode {
    using session = new Session(this.graph);
    const handle = session.run(node.outputs[0]);
    return { node, handle, sharedName: node.name, isInitialized: true };
  }

  override async save(destination: FileDestination | undefined): Promise<Files | undefined> {
    const network = this.#network;
    const keys = keysOf(network.wiring.outputs);
    // An input goes by its key in an object if its name is not one that a node can have.
    const inputSignature = this.#specs.map(({ name, ...spec }) =>
      name === asNodeName(name) ? { name, ...spec } : { [name]: spec },
    );
    const compute = (...inputs: unknown[]) =>
      byKey(keys, infer(network, instancesIn(Tensor, inputs)));
    using serve = trace(compute, { inputSignature });
    return (await saveModel(destination!, serve)) as Files | undefined;
  }
}

/** Builds the graph when it is first needed, and again after a layer has changed. */
export class Lowering extends ModelSource {
  #lowered: LoweredModel | undefined;
  // What `countChanges` gave when the graph was last known to be up to date.
  #checkedAt = 0;

  constructor(
    private readonly network: Network,
    private readonly options: SessionOptions,
  ) {
    super();
  }

  get current(): LoadedModel {
    if (this.#checkedAt !== countChanges()) {
      if (this.network.family.some(({ revision }) => revision > this.#checkedAt)) this.dispose();
      this.#checkedAt = countChanges();
    }
    return (this.#lowered ??= LoweredModel.of(this.network, this.options));
  }

  dispose(): void {
    this.#lowered?.dispose();
    this.#lowered = undefined;
  }
}
