// No stage recurses over a graph's depth. `npm run bench:scale` shows how their times grow.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

const NODES = 100_000;

beforeAll(() => tl.init());

const SHAPES = {
  chain: (x: tl.Tensor) =>
    Array.from({ length: NODES - 1 }).reduce<tl.Tensor>((sum) => tl.add(sum, x), x),
  'wide graph': (x: tl.Tensor) => tl.addN(Array.from({ length: NODES }, () => tl.abs(x))),
};

test.each(Object.entries(SHAPES))(
  'a %s of 100,000 nodes is built, differentiated, imported and run',
  (_, build) => {
    using graph = new tl.Graph();
    const names = graph.asDefault(() => {
      const x = tl.placeholder('float32', { shape: [], name: 'x' });
      const y = build(x);
      return [y.name, (tl.gradients([y], [x])[0] as tl.Tensor).name];
    });
    using imported = tl.Graph.fromGraphDef(graph.toGraphDef());
    using session = new tl.Session(imported);
    expect(session.run(names, { x: 2 }).map((each) => each!.array())).toEqual([2 * NODES, NODES]);

    using v = tl.variable(2);
    const slope = tl.tidy(() =>
      (tl.valueAndGrads(() => build(v.read()), [v]).grads[0] as tl.Tensor).array(),
    );
    expect(slope).toBe(NODES);
  },
);
