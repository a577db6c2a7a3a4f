// What a checkpoint needs to know of a model.

import type { Tensor } from '../values/tensor.js';
import type { Variable } from '../variables/variable.js';

/** Its methods are for calling eagerly, inside a `tidy`. */
export interface Table {
  readonly name: string;
  /** The keys and the values. */
  read(): Tensor[];
  /** Replaces the contents with what `read` gave. */
  assign(contents: readonly Tensor[]): void;
}

export abstract class StatefulModel {
  // Keeps any other object with `variables` from passing for one.
  declare private readonly isModel: true;

  abstract get variables(): readonly Variable[];

  /**
   * `variables`, with the names that they ask for in a checkpoint.
   * @internal
   */
  variablesByName(): [string, Variable][] {
    return this.variables.map((each) => [each.name, each]);
  }

  /**
   * The tables that runs can change.
   * @internal
   */
  abstract mutableTables(): Table[];
}
