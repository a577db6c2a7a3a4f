// The variables and optimizers that a checkpoint is of, and the key under which each is stored.

import { describeValue, invalidArgument } from '../base/errors.js';
import { nameMaker } from '../base/unique-names.js';
import { isPlainObject, requireFiniteDepth } from '../trace/nest.js';
import { Optimizer } from '../optimizers/optimizer.js';
import { Variable } from '../variables/variable.js';
import { isUnnamed, type Namesakes } from './namesakes.js';
import { StatefulModel, type Table } from './stateful-model.js';

/**
 * Variables, optimizers and models, alone or in arrays and objects. An object gives the keys, joined
 * with `/` where they nest; elsewhere a thing's own name is its key.
 */
export type CheckpointState =
  | Variable
  | Optimizer
  | StatefulModel
  | readonly CheckpointState[]
  | { readonly [key: string]: CheckpointState };

/** The slots that an optimizer has, or would make, for one variable. */
export interface SlotKeys {
  readonly optimizer: Optimizer;
  readonly owner: Variable;
  readonly keys: readonly string[];
}

/** A table, with the keys of the two tensors that hold its contents. */
export interface TableKeys {
  readonly table: Table;
  readonly keys: readonly string[];
}

export class KeyedState {
  /** All but the optimizers' slots. */
  readonly variables = new Map<Variable, string>();
  readonly optimizers = new Map<Optimizer, string>();
  readonly slots: SlotKeys[] = [];
  readonly tables: TableKeys[] = [];
  /** By the key that they asked for. */
  readonly namesakes = new Map<string, Namesakes>();
  readonly #models = new Set<StatefulModel>();
  readonly #uniqueKey = nameMaker([]);

  constructor(state: CheckpointState) {
    this.#add(state, '', undefined, 0);
    const owners = new Map(this.variables);
    for (const [optimizer, prefix] of this.optimizers)
      this.#addOptimizer(optimizer, prefix, owners);
    if (this.variables.size === 0 && this.tables.length === 0)
      throw invalidArgument('A checkpoint needs at least one variable');
  }

  /** `key` is the property of an object that `value` is, if it is one. */
  #add(value: unknown, scope: string, key: string | undefined, depth: number): void {
    requireFiniteDepth(depth);
    const inner = key === undefined ? scope : `${scope}${key}/`;
    const isChosen = key !== undefined;
    if (value instanceof Variable) {
      this.#addVariable(value, scope + (key ?? value.name), isChosen);
    } else if (value instanceof Optimizer) {
      if (this.optimizers.has(value)) return;
      const kind = { suffix: '/iteration', isChosen, isDefault: !isChosen };
      this.optimizers.set(value, this.#claim(scope + (key ?? value.name), kind));
    } else if (value instanceof StatefulModel) {
      for (const [name, each] of value.variablesByName())
        this.#addVariable(each, inner + name, false);
      this.#addTables(value, inner);
    } else if (Array.isArray(value)) {
      for (const item of value) this.#add(item, inner, undefined, depth + 1);
    } else if (isPlainObject(value)) {
      for (const [name, item] of Object.entries(value)) this.#add(item, inner, name, depth + 1);
    } else {
      throw invalidArgument(
        `A checkpoint holds variables, optimizers and models, but was given ${describeValue(value)}`,
      );
    }
  }

  #addVariable(variable: Variable, key: string, isChosen: boolean): void {
    if (this.variables.has(variable)) return;
    const kind = { suffix: '', isChosen, isDefault: !isChosen && isUnnamed(variable) };
    this.variables.set(variable, this.#claim(key, kind));
  }

  #claim(key: string, kind: Omit<Namesakes, 'key' | 'given'>): string {
    const given = this.#uniqueKey(key);
    if (!this.namesakes.has(key)) this.namesakes.set(key, { key, given: [], ...kind });
    this.namesakes.get(key)!.given.push(given);
    return given;
  }

  #addTables(model: StatefulModel, scope: string): void {
    if (this.#models.has(model)) return;
    this.#models.add(model);
    for (const table of model.mutableTables()) {
      const kind = { suffix: '-keys', isChosen: false, isDefault: false };
      const key = this.#claim(scope + table.name, kind);
      // As TensorFlow's savers name them.
      this.tables.push({ table, keys: [`${key}-keys`, `${key}-values`] });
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
