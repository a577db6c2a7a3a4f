// A model's variables and tables, and the order of the nodes that use them.

import type { DType } from '../../base/dtype.js';
import type { Shape } from '../../base/shape.js';
import { asNodeName } from '../../base/unique-names.js';
import { effectsOf } from '../../registry/op-effects.js';
import { signatureOf } from '../../registry/op-signature.js';
import { applyOp, dispatch, runOp, type OpAttrs, type OpInput } from '../../values/dispatch.js';
import type { Graph } from '../../values/graph.js';
import { graphBeingBuilt } from '../../values/mode.js';
import type { Operation } from '../../values/operation.js';
import { controlDependencies } from '../../values/scopes.js';
import type { Tensor } from '../../values/tensor.js';
import type { Allowance } from '../file/allowance.js';
import { sizeInBytes } from '../file/elements.js';
import type { FileTensor } from '../file/model-file.js';

/** Adds a node that has no outputs. */
export const addEffect = (type: string, inputs: OpInput[], attrs?: OpAttrs, name?: string) =>
  dispatch(signatureOf(type), inputs, attrs, name) as Operation;

export class State {
  /** What must run once, to give the variables their first values. */
  readonly variableSetUp: Operation[] = [];
  /** The same for the tables, which a saved model fills again when it is loaded. */
  readonly tableSetUp: Operation[] = [];
  readonly #handles = new Map<unknown, Tensor>();
  #latest: Operation[] = [];

  constructor(
    private readonly graph: Graph,
    private readonly memory: Allowance,
  ) {}

  /** Calls `build` with nodes going to the model's own graph, even from the body of a loop. */
  atTop<T>(build: () => T): T {
    const { graph } = this;
    return graph.asDefault(() => graph.withScope({ prefix: '', controlInputs: [] }, build));
  }

  /** Has the nodes that `build` adds wait for earlier effects. A body keeps that order by itself. */
  inOrder<T>(build: () => T): T {
    const { graph } = this;
    if (graphBeingBuilt() !== graph) return build();
    const first = graph.native.numOperations();
    const result = controlDependencies(this.#latest, build);
    for (let id = first; id < graph.native.numOperations(); id++) {
      const node = graph.operationAt(id);
      if (node.opDef.isStateful && effectsOf(node.type).access !== 'opens') this.#latest = [node];
    }
    return result;
  }

  /** The last effect so far, if any. Those that follow do not wait for it. */
  takeEffects(): Operation[] {
    return this.#latest.splice(0);
  }

  variable(name: string, dtype: DType, shape: Shape): Tensor {
    return this.#open(`variable ${name}`, 'VarHandleOp', name, { dtype, shape });
  }

  table(id: number, keys: DType, values: DType): Tensor {
    const attrs = { key_dtype: keys, value_dtype: values };
    return this.#open(id, 'HashTableV2', `table_${id}`, attrs);
  }

  /** The variable behind a tensor that a recurrent operator keeps between runs. It starts at zero. */
  kept(tensor: FileTensor): Tensor {
    const { name, dtype, dims, quantization } = tensor;
    const isNew = !this.#handles.has(tensor);
    const handle = this.#open(tensor, 'VarHandleOp', `${name}/state`, { dtype, shape: dims });
    if (!isNew) return handle;
    this.memory.spend(sizeInBytes(tensor));
    this.atTop(() => {
      const zeros = runOp('Fill', [dims, quantization?.zeroPoints[0] ?? 0], { T: dtype });
      this.variableSetUp.push(addEffect('AssignVariableOp', [handle, zeros]));
    });
    return handle;
  }

  read(handle: Tensor, dtype: DType): Tensor {
    return this.inOrder(() => runOp('ReadVariableOp', [handle], { dtype }));
  }

  write(handle: Tensor, value: Tensor): void {
    this.inOrder(() => applyOp('AssignVariableOp', [handle, value]));
  }

  #open(key: unknown, type: string, wanted: string, attrs: OpAttrs): Tensor {
    const handle =
      this.#handles.get(key) ??
      this.atTop(() => {
        const scope = this.graph.newNameScope(nodeNameFor(wanted));
        return runOp(type, [], { ...attrs, shared_name: scope.slice(0, -1) }, scope);
      });
    this.#handles.set(key, handle);
    return handle;
  }
}

const MAX_NAME_LENGTH = 200;

/** The converter joins the names of the ops that it fused with semicolons. */
export const nodeNameFor = (name: string) =>
  asNodeName(
    name
      .slice(0, MAX_NAME_LENGTH)
      .replace(/;.*|:0$/s, '')
      .replace(/\/+$/, '') || 'tensor',
  );
