// The fetches and feeds of one run, flattened for the core and put back together afterwards.

import { describeValue, invalidArgument } from '../base/errors.js';
import type { Graph } from '../values/graph.js';
import { IndexedSlices } from '../values/indexed-slices.js';
import { withDefaultGraph } from '../values/mode.js';
import { toTensor, type Operand } from '../values/operand.js';
import { Operation } from '../values/operation.js';
import { Tensor } from '../values/tensor.js';

/** Something that a session can compute, or its name. */
export type Fetch = Tensor | IndexedSlices | Operation | string;

/** One fetch, or an array of them. */
export type Fetches = Fetch | readonly Fetch[];

type FetchedOne<F> = F extends Operation ? null : F extends IndexedSlices ? IndexedSlices : Tensor;

/** What running `F` gives. */
export type Fetched<F> = F extends readonly unknown[]
  ? { -readonly [I in keyof F]: FetchedOne<F[I]> }
  : FetchedOne<F>;

/** Values for a graph's tensors. */
export type Feeds = Readonly<Record<string, Operand>> | ReadonlyMap<Tensor | string, Operand>;

type Resolved = Exclude<Fetch, string>;

function feedEntries(feeds: unknown): Iterable<[unknown, Operand]> {
  if (feeds === undefined || feeds === null) return [];
  const tag = Object.prototype.toString.call(feeds);
  if (tag === '[object Map]') return feeds as Map<unknown, Operand>;
  if (tag === '[object Object]' && !(feeds instanceof Tensor)) return Object.entries(feeds);
  throw invalidArgument(`Feeds must be an object or a Map, but are ${describeValue(feeds)}`);
}

export class RunArguments {
  readonly fed: Tensor[] = [];
  readonly fetched: Tensor[] = [];
  readonly targets: Operation[] = [];
  readonly #graph: Graph;
  readonly #values: Operand[] = [];
  readonly #fetches: Resolved | Resolved[];

  constructor(graph: Graph, fetches: Fetches, feeds: Feeds | undefined) {
    graph.requireLive();
    this.#graph = graph;
    this.#fetches = Array.isArray(fetches)
      ? Array.from(fetches, (fetch) => this.#addFetch(fetch))
      : this.#addFetch(fetches);
    for (const [key, value] of feedEntries(feeds)) {
      this.fed.push(typeof key === 'string' ? graph.tensor(key) : this.#ownTensor(key, 'feed'));
      this.#values.push(value);
    }
  }

  /** The same for all runs that can share a plan. */
  key(): string {
    let key = '';
    for (const tensor of this.fed) key += `<${tensor.op.id}:${tensor.valueIndex}`;
    for (const tensor of this.fetched) key += `>${tensor.op.id}:${tensor.valueIndex}`;
    for (const target of this.targets) key += `^${target.id}`;
    return key;
  }

  /** The same run, with other values for its feeds. */
  withValues(values: readonly Tensor[]): RunArguments {
    const feeds = new Map(this.fed.map((fed, index) => [fed, values[index]]));
    return new RunArguments(this.#graph, this.#fetches, feeds);
  }

  /** Calls `use` with the fed values as eager tensors, and then frees those made for it. */
  withFedValues<T>(use: (values: Tensor[]) => T): T {
    const values: Tensor[] = [];
    try {
      this.#values.forEach((value, index) => {
        if (value instanceof Tensor) return values.push(value);
        const { dtype, name } = this.fed[index];
        values.push(withDefaultGraph(null, () => toTensor(value, dtype, `The feed '${name}'`)));
      });
      return use(values);
    } finally {
      values.forEach((value, index) => value !== this.#values[index] && value.dispose());
    }
  }

  /** The fetched tensors, in the form that they were asked for. */
  arrange(results: Tensor[]): unknown {
    let next = 0;
    const take = (fetch: Resolved) => {
      if (fetch instanceof Operation) return null;
      if (fetch instanceof Tensor) return results[next++];
      const [values, indices, denseShape] = fetch.parts.map(() => results[next++]);
      return new IndexedSlices(values, indices, denseShape);
    };
    return Array.isArray(this.#fetches) ? this.#fetches.map(take) : take(this.#fetches);
  }

  #addFetch(given: unknown): Resolved {
    const fetch = typeof given === 'string' ? this.#lookUp(given) : given;
    if (fetch instanceof Operation) {
      this.#requireOwn(fetch, 'fetch');
      this.targets.push(fetch);
    } else {
      const tensors = fetch instanceof IndexedSlices ? fetch.parts : [fetch];
      for (const tensor of tensors) this.fetched.push(this.#ownTensor(tensor, 'fetch'));
    }
    return fetch as Resolved;
  }

  #lookUp(name: string): Resolved {
    if (name.includes(':')) return this.#graph.tensor(name);
    const operation = this.#graph.operation(name);
    return operation.outputs[0] ?? operation;
  }

  #ownTensor(value: unknown, verb: string): Tensor {
    if (!(value instanceof Tensor && value.isSymbolic)) {
      const given = value instanceof Tensor ? 'an eager tensor' : describeValue(value);
      throw invalidArgument(`Cannot ${verb} ${given}; expected a graph's tensor or its name`);
    }
    this.#requireOwn(value.op, verb);
    return value;
  }

  #requireOwn(operation: Operation, verb: string): void {
    if (operation.graph === this.#graph) return;
    throw invalidArgument(`Cannot ${verb} '${operation.name}', which belongs to another graph`);
  }
}
