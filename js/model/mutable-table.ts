// A table of a loaded model that its runs can change, and that a checkpoint therefore holds.

import { applyOp, type OpAttrs } from '../values/dispatch.js';
import type { DType } from '../base/dtype.js';
import { hasCode } from '../base/errors.js';
import type { Table } from '../checkpoint/stateful-model.js';
import type { Operation } from '../values/operation.js';
import type { Tensor } from '../values/tensor.js';
import type { LoadedModel } from './loaded-model.js';

export class MutableTable implements Table {
  readonly name: string;
  readonly #node: Operation;
  readonly #model: LoadedModel;

  private constructor(model: LoadedModel, node: Operation) {
    this.#model = model;
    this.#node = node;
    this.name = node.name;
  }

  static allOf(model: LoadedModel): MutableTable[] {
    return model.nodes
      .filter(({ type }) => /^Mutable(Dense)?HashTable(OfTensors)?V2$/.test(type))
      .map((node) => new MutableTable(model, node))
      .filter((table) => table.#isSupported());
  }

  read(): Tensor[] {
    const [Tkeys, Tvalues] = ['key_dtype', 'value_dtype'].map(
      (name) => this.#node.attr(name) as DType,
    );
    return applyOp('LookupTableExportV2', [this.#handle()], { Tkeys, Tvalues } as OpAttrs);
  }

  assign(contents: readonly Tensor[]): void {
    applyOp('LookupTableImportV2', [this.#handle(), ...contents]);
  }

  /** One that cannot be made here cannot have changed. */
  #isSupported(): boolean {
    try {
      this.#handle().dispose();
      return true;
    } catch (error) {
      if (hasCode(error, 'UNIMPLEMENTED')) return false;
      throw error;
    }
  }

  #handle(): Tensor {
    const { missing } = this.#model;
    if (missing?.areNeededBy([this.#node])) throw missing.error;
    return this.#model.session.run(this.#node.outputs[0]);
  }
}
