// Changes variables, optimizers and tables, all of them or none.

import { hasCode } from '../base/errors.js';
import type { Optimizer } from '../optimizers/optimizer.js';
import { cast } from '../ops/math-functions.js';
import { tidy } from '../values/lifetime.js';
import { withDefaultGraph } from '../values/mode.js';
import { spillSharersOf } from '../values/spill/collector.js';
import { storageOf } from '../values/spill/storage.js';
import type { Tensor } from '../values/tensor.js';
import type { Variable } from '../variables/variable.js';
import { gpuIfEnabled } from '../wasm/gpu-link.js';
import { checked, core } from '../wasm/module.js';
import { request } from '../values/wire.js';
import { runOp } from '../values/dispatch.js';
import { StagedElements } from './staged-elements.js';
import type { Table } from './stateful-model.js';

/** The address of elements that only the variable sees, or 0 if it has none on the CPU. */
function ownElements(variable: Variable): number {
  const attempt = () => {
    request().tensor(variable.resourceIn(undefined));
    return checked(core().ownElements()) >>> 0;
  };
  try {
    return attempt();
  } catch (error) {
    if (!hasCode(error, 'RESOURCE_EXHAUSTED')) throw error;
    // There is no room for a copy, so a tensor that shares them, such as the initial value, leaves.
    const { buffer } = tidy(() => storageOf(variable.read().handle));
    spillSharersOf(buffer);
    return attempt();
  }
}

/** `value` in the variable's dtype, and where the variable is unless that GPU is gone. */
function suitedTo(variable: Variable, value: Tensor | StagedElements): Tensor {
  const given = value instanceof StagedElements ? value.toTensor() : value;
  const widened = given.dtype === variable.dtype ? given : cast(given, variable.dtype);
  return gpuIfEnabled()?.device ? widened.to(variable.device) : widened;
}

/** What would bring a variable back to how it is now. A model's may have no value yet. */
function undoOf(variable: Variable): () => void {
  try {
    const old = variable.read();
    return () => variable.assign(old);
  } catch (error) {
    if (!hasCode(error, 'FAILED_PRECONDITION')) throw error;
    return () => runOp('DestroyResourceOp', [variable.resourceIn(undefined)]);
  }
}

/**
 * A change that can fail is made at once, and undone if a later one does. Overwriting elements can
 * neither fail nor be undone, so it comes last; it needs no room for a second copy.
 */
export class Transaction {
  readonly #undos: (() => void)[] = [];
  readonly #overwrites: [address: number, elements: StagedElements][] = [];

  private constructor() {}

  /** All in one task, so that no other code sees a part of the changes. */
  static run(change: (transaction: Transaction) => void): void {
    const transaction = new Transaction();
    withDefaultGraph(null, () => tidy(() => transaction.#run(change)));
  }

  /** The optimizer's slots for `owner`, which are made if it has none. */
  slotsOf(optimizer: Optimizer, owner: Variable): readonly Variable[] {
    if (!optimizer.slots.has(owner)) {
      optimizer.build([owner]);
      this.#undos.push(() => optimizer.removeSlots(owner));
    }
    return optimizer.slots.get(owner)!;
  }

  /** At most once for each variable. `value` has its shape. */
  assign(variable: Variable, value: Tensor | StagedElements): void {
    if (value instanceof StagedElements && value.dtype === variable.dtype) {
      const address = ownElements(variable);
      if (address !== 0) return void this.#overwrites.push([address, value]);
    }
    const undo = undoOf(variable);
    tidy(() => variable.assign(suitedTo(variable, value)));
    this.#undos.push(undo);
  }

  assignTable(table: Table, contents: readonly Tensor[]): void {
    const old = table.read();
    // First, since a table is emptied before it is filled.
    this.#undos.push(() => table.assign(old));
    table.assign(contents);
  }

  #run(change: (transaction: Transaction) => void): void {
    try {
      change(this);
    } catch (error) {
      for (const undo of this.#undos.reverse()) undo();
      throw error;
    }
    for (const [address, elements] of this.#overwrites) elements.writeTo(address);
  }
}
