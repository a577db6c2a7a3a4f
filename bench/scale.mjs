// Shows how each stage's time grows with a graph's size. Usage: npm run bench:scale
import * as tl from '../dist/index.mjs';
import { describeMachine } from './lib/report.mjs';

const SIZES = [10_000, 100_000];
const ROUNDS = 5;

const SHAPES = {
  chain(x, nodes) {
    let y = x;
    for (let i = 0; i < nodes; i++) y = i % 2 ? tl.sin(y) : tl.add(y, x);
    return y;
  },
  // Each product also has a constant, so that no two can be merged.
  wide: (x, nodes) => tl.addN(Array.from({ length: nodes / 2 }, (_, i) => tl.mul(x, i))),
};

/** Milliseconds by stage. */
function timeStages(build, nodes) {
  const times = {};
  const timed = (stage, work) => {
    const start = performance.now();
    const result = work();
    times[stage] = performance.now() - start;
    return result;
  };
  const graph = new tl.Graph();
  const x = graph.asDefault(() => tl.placeholder('float32', { shape: [4], name: 'x' }));
  const y = timed('build', () => graph.asDefault(() => build(x, nodes)));
  const bytes = graph.toGraphDef();
  timed('import', () => tl.Graph.fromGraphDef(bytes)).dispose();
  const [slope] = timed('differentiate', () => graph.asDefault(() => tl.gradients([y], [x])));
  const session = new tl.Session(graph);
  for (const stage of ['plan and run', 'run']) {
    tl.dispose(timed(stage, () => session.run([y, slope], { x: [1, 2, 3, 4] })));
  }
  session.dispose();
  graph.dispose();
  return times;
}

await tl.init({ threads: 1 });
console.log(`${describeMachine()}\nMilliseconds, least of ${ROUNDS} rounds. Linear growth is 10.`);
const table = {};
for (const [name, build] of Object.entries(SHAPES)) {
  const rounds = Array.from({ length: ROUNDS }, () => SIZES.map((size) => timeStages(build, size)));
  for (const stage of Object.keys(rounds[0][0])) {
    const [small, large] = SIZES.map((_, i) => Math.min(...rounds.map((round) => round[i][stage])));
    const figures = [small, large, large / small].map((value) => Number(value.toPrecision(3)));
    table[`${name}: ${stage}`] = {
      '10,000 nodes': figures[0],
      '100,000 nodes': figures[1],
      growth: figures[2],
    };
  }
}
console.table(table);
