// The ops around a network (strings, tables, parsing, decoding) against what TensorFlow computes.

import { gunzipSync } from 'node:zlib';

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { fixtureBytes } from '../support/fixtures.js';
import { expectRecorded, type Recorded } from '../support/recorded.js';

beforeAll(() => tl.init());

interface Case {
  name: string;
  graph: string;
  fetches: string[];
  initializer?: string;
  outputs?: Recorded[];
  error?: number;
}

const CODES: Record<number, tl.ErrorCode> = { 3: 'INVALID_ARGUMENT', 9: 'FAILED_PRECONDITION' };

const cases = gunzipSync(fixtureBytes('graph-cases.jsonl.gz'))
  .toString()
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line) as Case);

test.each(cases)('$name', async ({ graph: encoded, fetches, initializer, outputs, error }) => {
  using graph = tl.Graph.fromGraphDef(Buffer.from(encoded, 'base64'));
  using session = new tl.Session(graph);
  if (initializer) session.run(graph.operation(initializer));
  if (!outputs) return expect(() => session.run(fetches)).toThrow(refusal(CODES[error!]));
  const results = session.run(fetches) as tl.Tensor[];
  expect(results).toHaveLength(outputs.length);
  for (const [i, result] of results.entries()) {
    await expectRecorded(result, outputs[i], fetches[i]);
    const known = graph.tensor(fetches[i]).shape ?? result.shape!;
    expect(known.map((size, axis) => size ?? result.shape![axis])).toEqual(result.shape);
  }
});
