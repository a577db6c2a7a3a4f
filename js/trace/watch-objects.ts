// Finds what a function reads, while it is traced, from the objects that it gets as they are: class
// instances, sets and all that they lead to. Copies would lose identity and private fields, proxies
// would break private methods, and comparing everything would cost as much as all that is reachable.
// So the objects' own properties become accessors for as long as the trace lasts.

import '../base/disposable.js';

import { describeValue, invalidArgument } from '../base/errors.js';
import { Graph } from '../values/graph.js';
import { IndexedSlices } from '../values/indexed-slices.js';
import { OpDef } from '../registry/op-def.js';
import { Operation } from '../values/operation.js';
import { Session } from '../run/session.js';
import { Tensor } from '../values/tensor.js';
import { viewBytes } from '../base/typed-arrays.js';
import { selfReporting, type Assumptions } from '../values/assumptions.js';
import { evaluateConstants, isConstantIn } from './cached-constants.js';
import { GradientTape } from '../autodiff/gradient-tape.js';
import { areSameItems } from './nest.js';
import { Variable } from '../variables/variable.js';

// The use of a private field, as it is written and as compilers rewrite it. A call is of a method.
const PRIVATE_FIELD = /\.#[\p{IDC}$]+(?![\p{IDC}$(])|_(?:classPrivateField|private)Get/u;

type Collection = unknown[] | Set<unknown> | Map<unknown, unknown>;

// This many take about as long to compare as one item of a collection.
const BYTES_PER_ITEM = 16;

const watchingGetters = new WeakSet<() => unknown>();

/** These are immutable, or tell a trace themselves what it assumes. */
function isLibraryObject(value: object): boolean {
  const classes = [Tensor, Variable, IndexedSlices, GradientTape, Graph, Operation, Session, OpDef];
  return selfReporting.has(value) || classes.some((each) => value instanceof each);
}

/** The constructor of each of the object's prototypes. */
function classesOf(value: object): unknown[] {
  const classes: unknown[] = [];
  for (let at = Object.getPrototypeOf(value); at; at = Object.getPrototypeOf(at)) {
    classes.push(Object.getOwnPropertyDescriptor(at, 'constructor')?.value);
  }
  return classes;
}

/** Whether `maker` is a class that uses no private field. */
function isTransparent(maker: unknown): boolean {
  return (
    typeof maker === 'function' && !PRIVATE_FIELD.test(Function.prototype.toString.call(maker))
  );
}

function itemsOf(collection: Collection, isMap: boolean): ArrayLike<unknown> {
  if (Array.isArray(collection)) return collection;
  return isMap ? [...collection.keys()].concat([...collection.values()]) : [...collection];
}

function areSameBytes(a: Uint8Array, b: Uint8Array): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

export class ObjectWatch {
  readonly #graph: Graph;
  readonly #assumptions: Assumptions;
  readonly #seen = new Set<object>();
  readonly #restorers: (() => void)[] = [];

  constructor(graph: Graph, assumptions: Assumptions) {
    this.#graph = graph;
    this.#assumptions = assumptions;
  }

  /** From now on, what is read from `value` is assumed to stay as it is. */
  add(value: unknown): void {
    if ((typeof value !== 'object' && typeof value !== 'function') || value === null) return;
    if (this.#seen.has(value) || isLibraryObject(value)) return;
    this.#seen.add(value);
    const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
    if (typeof value === 'function') {
      // A class's static fields, or those of a layer that is called as a function.
      for (const key of Object.keys(value)) {
        const { configurable, writable } = Object.getOwnPropertyDescriptor(value, key)!;
        if (configurable && writable !== false) this.#watchProperty(value, key);
      }
    } else if (viewBytes(value)) {
      const bytes = viewBytes(value)!.slice();
      this.#assumptions.cost += bytes.length / BYTES_PER_ITEM;
      this.#assumptions.expect(() => areSameBytes(viewBytes(value)!, bytes), true);
    } else if (kind === 'Array' || kind === 'Set' || kind === 'Map') {
      const read = () => itemsOf(value as Collection, kind === 'Map');
      const items = Array.from(read());
      this.#expectItems(read, items);
      for (const item of items) this.add(item);
      // A subclass may have fields too.
      if (value.constructor.name !== kind) this.#assumptions.areComplete = false;
    } else if (kind === 'Object' && classesOf(value).every(isTransparent)) {
      const keys = Reflect.ownKeys(value);
      this.#expectItems(() => Reflect.ownKeys(value), keys);
      for (const key of keys) this.#watchProperty(value, key);
      for (const maker of classesOf(value)) this.add(maker);
    } else {
      this.#assumptions.areComplete = false;
    }
  }

  /** Ends the watch, and gives values to the constants that the function left in the objects. */
  finish(): void {
    this[Symbol.dispose]();
    for (const holder of this.#seen) evaluateConstants(this.#graph, holder);
  }

  /** Makes the objects ordinary again. */
  [Symbol.dispose](): void {
    for (const restore of this.#restorers.splice(0)) restore();
  }

  #expectItems(read: () => ArrayLike<unknown>, items: ArrayLike<unknown>): void {
    this.#assumptions.cost += items.length;
    this.#assumptions.expect(() => areSameItems(read(), items), true);
  }

  #watchProperty(object: object, key: PropertyKey): void {
    const original = Object.getOwnPropertyDescriptor(object, key)!;
    // An enclosing trace may be watching the property too.
    const isPlain = 'value' in original || watchingGetters.has(original.get!);
    const noteRead = (value: unknown) => {
      if (!isPlain) return void (this.#assumptions.areComplete = false);
      this.#assumptions.expect(() => Reflect.get(object, key), value);
      this.add(value);
    };
    if (!original.configurable) return noteRead(isPlain && Reflect.get(object, key));

    const graph = this.#graph;
    let firstUse: 'read' | 'write' | undefined;
    const get = () => {
      const value = original.get ? original.get.call(object) : original.value;
      if (!firstUse) noteRead(value);
      firstUse ??= 'read';
      return value;
    };
    const set = function (this: object, value: unknown) {
      // A subclass that assigns to an inherited field gets its own.
      if (isPlain && Object.prototype.isPrototypeOf.call(object, this)) {
        return void Reflect.set({}, key, value, this);
      }
      const isCarried = firstUse === 'read' && value instanceof Tensor && value.isSymbolic;
      if (isCarried && (get() instanceof Tensor || !isConstantIn(graph, value))) {
        throw invalidArgument(
          `A traced function replaces '${String(key)}' of ${describeValue(object)} with a ` +
            'tensor that has no value outside the trace. Keep that state in a tl.variable()',
        );
      }
      firstUse ??= 'write';
      if (original.set) original.set.call(object, value);
      else original.value = value;
    };
    if (isPlain) watchingGetters.add(get);
    const isWritable = original.writable || original.set;
    Object.defineProperty(object, key, { get, set: isWritable ? set : undefined });
    this.#restorers.push(() => {
      const isInPlace = Object.getOwnPropertyDescriptor(object, key)?.get === get;
      if (isInPlace) Reflect.defineProperty(object, key, original);
    });
  }
}
