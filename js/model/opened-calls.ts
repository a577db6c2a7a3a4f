// Copies of a model's graph with calls written out, which is how a run reaches inside a function.

import { checked, core } from '../wasm/module.js';
import { request } from '../values/wire.js';
import { hasCode } from '../base/errors.js';
import type { Session } from '../run/session.js';
import { Graph } from '../values/graph.js';
import type { Operation } from '../values/operation.js';
import type { Tensor } from '../values/tensor.js';
import { findOperation } from './graph-file.js';

/** `undefined` if there is no such tensor. */
export function findTensor(graph: Graph, name: string): Tensor | undefined {
  try {
    return graph.tensor(name);
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND')) return undefined;
    throw error;
  }
}

/** The nodes that `name` could be inside: `a` and `a/b` for `a/b/c`. */
export const nodesAround = (graph: Graph, name: string): Operation[] =>
  [...name.matchAll(/\//g)].flatMap(
    ({ index }) => findOperation(graph, name.slice(0, index)) ?? [],
  );

export class OpenedCalls {
  // By the calls that were opened, at each depth.
  readonly #sessions = new Map<string, Session>();

  /** `session`, or one with its state whose graph also has those of `names` that are in calls. */
  sessionFor(session: Session, names: readonly string[]): Session {
    for (let key = ''; ;) {
      const { graph } = session;
      const around = names.flatMap((name) =>
        findTensor(graph, name) ? [] : nodesAround(graph, name),
      );
      const calls = [...new Set(around)].filter(({ native }) => core().isPlainCall(native));
      if (calls.length === 0) return session;
      key += `${calls.map(({ id }) => id).sort()};`;
      if (!this.#sessions.has(key)) {
        request().operations(calls);
        const copy = new Graph(checked(core().openCalls(graph.native)));
        this.#sessions.set(key, session.sharedWith(copy));
      }
      session = this.#sessions.get(key)!;
    }
  }

  dispose(): void {
    for (const session of this.#sessions.values()) {
      session.dispose();
      session.graph.dispose();
    }
  }
}
