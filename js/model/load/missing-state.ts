// Keeps a SavedModel that was loaded without its weights from computing with anything in their place.

import { hasCode, type OpError } from '../../base/errors.js';
import { effectsOf } from '../../registry/op-effects.js';
import type { Feeds } from '../../run/run-arguments.js';
import { ancestorsOf } from '../../values/ancestors.js';
import type { Operation } from '../../values/operation.js';
import type { Device, Tensor } from '../../values/tensor.js';
import { Variable } from '../../variables/variable.js';
import { isVariableNode, type LoadedModel, type MissingValues } from '../loaded-model.js';
import { nodeNameOf } from '../node-defs.js';
import { nodesWithin } from './nodes-within.js';
import type { VariableLabel } from './saved-variables.js';

/** It can be described, and refuses every use. */
class MissingVariable extends Variable {
  readonly #shape: Variable['shape'];
  readonly #error: OpError | undefined;

  constructor(handle: Tensor, { name, trainable }: VariableLabel, error: OpError) {
    super(handle, name, trainable, false);
    this.#shape = super.shape;
    this.#error = error;
  }

  override get shape(): Variable['shape'] {
    return this.#shape;
  }

  override get device(): Device {
    return 'cpu';
  }

  override resourceIn(...args: Parameters<Variable['resourceIn']>): Tensor {
    if (this.#error) throw this.#error;
    return super.resourceIn(...args);
  }
}

/** What a session calls the variable or table that a node opens. Several nodes can share one. */
function stateOf(node: Operation): string | undefined {
  if (effectsOf(node.type).access !== 'opens') return undefined;
  return String(node.nodeDef.attr.shared_name ?? '') || node.name;
}

/** The nodes that a group of them runs. */
function partsOf(target: Operation): Operation[] {
  const reached = new Set([target]);
  for (const { type, controlInputs } of reached)
    if (type === 'NoOp') for (const control of controlInputs) reached.add(control);
  return [...reached].filter(({ type }) => type !== 'NoOp');
}

export class MissingState implements MissingValues {
  readonly error: OpError;
  readonly #states = new Set<string>();
  // The nodes that give the path of an absent asset.
  readonly #paths = new Set<string>();

  constructor(error: OpError) {
    this.error = error;
  }

  /** `tensor` is the name of the one that gives its path. */
  addAsset(tensor: string): void {
    this.#paths.add(nodeNameOf(tensor));
  }

  /** Adds all the state that running `target` would touch. */
  addStateOf(target: Operation): void {
    for (const node of nodesWithin(ancestorsOf([target]))) {
      const state = stateOf(node);
      if (state !== undefined) this.#states.add(state);
    }
  }

  areNeededBy(nodes: Iterable<Operation>): boolean {
    const outer = [...nodes];
    if (outer.some(({ name }) => this.#paths.has(name))) return true;
    for (const node of nodesWithin(outer)) if (this.#states.has(stateOf(node)!)) return true;
    return false;
  }

  /** Runs the parts of the model's initializer that need nothing missing, and adds the others' state. */
  async initialize(model: LoadedModel, feeds: Feeds): Promise<void> {
    const parts = new Set(
      model.initializer ? partsOf(model.graph.operation(model.initializer)) : [],
    );
    // One part may fill a variable, such as an asset's path, that another reads.
    for (let before = -1; parts.size !== before;) {
      before = parts.size;
      for (const part of parts) {
        if (!this.areNeededBy(ancestorsOf([part]))) continue;
        this.addStateOf(part);
        parts.delete(part);
      }
    }
    for (const part of parts) {
      await model.prepare(part, feeds).catch((error: unknown) => {
        if (!hasCode(error, 'NOT_FOUND', 'FAILED_PRECONDITION')) throw error;
        this.addStateOf(part);
      });
    }
    for (const node of model.nodes)
      if (isVariableNode(node) && !model.isInitialized(node)) this.addStateOf(node);
  }

  /** The variable that `node` makes, if its value is missing. It takes the handle over. */
  variableFor(node: Operation, handle: Tensor, label: VariableLabel): Variable | undefined {
    return this.areNeededBy([node]) ? new MissingVariable(handle, label, this.error) : undefined;
  }

  includes(variable: Variable): boolean {
    return variable instanceof MissingVariable;
  }
}
