// A fixed hash table that serves eager calls and any number of graphs.

import { replayIfWatched } from '../../../../autodiff/replay.js';
import { constant } from '../../../../ops/creation.js';
import { Session } from '../../../../run/session.js';
import { applyOp, runOp } from '../../../../values/dispatch.js';
import { Graph } from '../../../../values/graph.js';
import { eagerly } from '../../../../values/lifetime.js';
import type { Tensor } from '../../../../values/tensor.js';
import { elementOf, tensorOfTokens, type Token, type TokenDType } from './tokens.js';

export interface Column {
  dtype: TokenDType;
  tokens: readonly Token[];
}

/** It lives in a session of its own, as a loaded model's does, so graphs and exports take it alike. */
export class Table {
  readonly #graph = new Graph();
  readonly #session = new Session(this.#graph);
  readonly #handle: Tensor;
  readonly #valueDType: TokenDType;

  constructor(keys: Column, values: Column) {
    const attrs = { key_dtype: keys.dtype, value_dtype: values.dtype };
    this.#handle = this.#graph.asDefault(() => runOp('HashTableV2', [], attrs, 'vocabulary'));
    this.#valueDType = values.dtype;
    eagerly(() => {
      const contents = [keys, values].map(({ tokens, dtype }) => tensorOfTokens(tokens, dtype));
      applyOp('LookupTableImportV2', [this.#session.run(this.#handle), ...contents]);
    });
  }

  find(keys: Tensor, fallback: Token): Tensor {
    const spec = { feeds: [], fetches: [this.#handle], targets: [] };
    const [handle] = replayIfWatched(this.#session, spec, [], []) ?? [
      this.#session.run(this.#handle),
    ];
    const missing = constant(elementOf(fallback), { dtype: this.#valueDType });
    return runOp('LookupTableFindV2', [handle, keys, missing]);
  }

  /** A graph that uses the table keeps it for as long as it needs it. */
  dispose(): void {
    this.#session.dispose();
    this.#graph.dispose();
  }
}
