// The variables and optimizers that a checkpoint is of, and the key under which each is stored.

import { describeValue, invalidArgument } from '../errors.js';
import { Model } from '../model/model.js';
import { nameMaker } from '../model/node-defs.js';
import { isPlainObject, requireFiniteDepth } from '../training/nest.js';
import { Optimizer } from '../training/optimizer.js';
import { Variable } from '../training/variable.js';

/**
 * Variables, optimizers and models, alone or in arrays and objects. An object gives the keys, joined
 * with `/` where they nest; elsewhere a thing's own name is its key.
 */
export type CheckpointState =
  | Variable
  | Optimizer
  | Model
  | readonly CheckpointState[]
  | { readonly [key: string]: CheckpointState };

/** The slots that an optimizer has, or would make, for one variable. */
export interface SlotKeys {
  readonly optimizer: Optimizer;
  readonly owner: Variable;
  readonly keys: readonly string[];
}

export class KeyedState {
  /** All but the optimizers' slots. */
  readonly variables = new Map<Variable, string>();
  readonly optimizers = new Map<Optimizer, string>();
  readonly slots: SlotKeys[] = [];
  readonly #uniqueKey = nameMaker([]);

  constructor(state: CheckpointState) {
    this.#add(state, '', undefined, 0);
    const owners = new Map(this.variables);
    for (const [optimizer, prefix] of this.optimizers)
      this.#addOptimizer(optimizer, prefix, owners);
    if (this.variables.size === 0)
      throw invalidArgument('A checkpoint needs at least one variable');
  }

  /** `key` is the property of an object that `value` is, if it is one. */
  #add(value: unknown, scope: string, key: string | undefined, depth: number): void {
    requireFiniteDepth(depth);
    const inner = key === undefined ? scope : `${scope}${key}/`;
    if (value instanceof Variable) {
      if (!this.variables.has(value))
        this.variables.set(value, this.#uniqueKey(scope + (key ?? value.name)));
    } else if (value instanceof Optimizer) {
      if (!this.optimizers.has(value))
        this.optimizers.set(value, this.#uniqueKey(scope + (key ?? value.name)));
    } else if (value instanceof Model || Array.isArray(value)) {
      const items = value instanceof Model ? value.variables : value;
      for (const item of items) this.#add(item, inner, undefined, depth + 1);
    } else if (isPlainObject(value)) {
      for (const [name, item] of Object.entries(value)) this.#add(item, inner, name, depth + 1);
    } else {
      throw invalidArgument(
        `A checkpoint holds variables, optimizers and models, but was given ${describeValue(value)}`,
      );
    }
  }

  #addOptimizer(optimizer: Optimizer, prefix: string, given: ReadonlyMap<Variable, string>): void {
    const slotVariables = new Set([...optimizer.slots.values()].flat());
    for (const own of optimizer.variables) {
      if (slotVariables.has(own)) continue;
      this.variables.set(own, this.#uniqueKey(prefix + own.name.slice(optimizer.name.length)));
    }
    const uniqueOwner = nameMaker(given.values());
    for (const owner of new Set([...given.keys(), ...optimizer.slots.keys()])) {
      const ownerKey = given.get(owner) ?? uniqueOwner(owner.name);
      const keys = optimizer.initialSlots.map(([slot]) =>
        this.#uniqueKey(`${prefix}/${ownerKey}/${slot}`),
      );
      if (keys.length > 0) this.slots.push({ optimizer, owner, keys });
    }
  }
}
