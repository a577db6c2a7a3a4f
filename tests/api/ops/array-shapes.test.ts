// What a graph knows of the array ops' shapes before it runs.

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

beforeAll(() => tl.init());

type Shape = tl.Tensor['shape'];

const floats = (shape: Shape) => tl.placeholder('float32', { shape });
const ints = (shape: Shape) => tl.placeholder('int32', { shape });
const sizeOf = (x: tl.Tensor, axis: number) => tl.unstack(tl.shape(x))[axis];

test.each<[string, () => tl.Tensor, Shape]>([
  ['shape of an unknown rank', () => tl.shape(floats(null)), [null]],
  ['reshape by a shape', () => tl.reshape(floats(null), tl.shape(floats([null, 3]))), [null, 3]],
  [
    'reshape by stacked sizes',
    () => {
      const x = floats([null, 4, 6]);
      return tl.reshape(x, tl.stack([tl.shape(x).slice('0'), sizeOf(x, 2), 4]));
    },
    [null, 6, 4],
  ],
  [
    'reshape by joined shapes',
    () => {
      const x = floats([null, 4, 6]);
      return tl.reshape(x, tl.concat([tl.slice(tl.shape(x), [0], [2]), [2, 3]], 0));
    },
    [null, 4, 2, 3],
  ],
  [
    'reshape with one unknown size',
    () => tl.reshape(floats([4, 6]), tl.stack([ints([]), 3])),
    [8, 3],
  ],
  ['reshape by an unknown vector', () => tl.reshape(floats([6]), ints([2])), [null, null]],
  [
    'fill by size and rank',
    () => tl.fill(tl.stack([tl.size(floats([2, 3])), tl.rank(floats([null]))]), 0),
    [6, 1],
  ],
  ['expandDims on an unknown axis', () => tl.expandDims(floats([2]), ints([])), [null, null]],
  ['squeeze of an unknown size', () => tl.squeeze(floats([null, 1])), null],
  ['squeeze of a named axis', () => tl.squeeze(floats([null, 2]), { axis: 0 }), [2]],
  ['ensureShape', () => tl.ensureShape(floats([null, 2]), [5, null]), [5, 2]],
  ['stack', () => tl.stack([floats([null, 2]), floats([3, null])], { axis: -1 }), [3, 2, 2]],
  ['concat', () => tl.concat([floats([null, 2]), floats([3, 4])], 1), [3, 6]],
  ['concat with an unknown rank', () => tl.concat([floats(null), floats([3, 4])], 1), [3, null]],
  ['split', () => tl.split(floats([null, 6]), 3, { axis: 1 })[2], [null, 2]],
  ['split by sizes', () => tl.split(floats([5, null]), [2, -1])[1], [3, null]],
  [
    'slice',
    () => tl.slice(floats([null, 5, 5]), tl.stack([0, 1, ints([])]), [2, -1, -1]),
    [2, 4, null],
  ],
  ['tile', () => tl.tile(floats([2, 3]), tl.stack([ints([]), 2])), [null, 6]],
  ['broadcastTo', () => tl.broadcastTo(floats([3, 1]), ints([3])), [null, 3, null]],
  [
    'pad',
    () =>
      tl.pad(floats([null, 3]), [
        [1, 1],
        [2, 0],
      ]),
    [null, 5],
  ],
  ['pad of an unknown rank', () => tl.pad(floats(null), ints([2, 2])), [null, null]],
  ['transpose', () => tl.transpose(floats([null, 2, 3])), [3, 2, null]],
  ['depthToSpace', () => tl.depthToSpace(floats([null, 3, null, 8]), 2), [null, 6, null, 2]],
  ['range', () => tl.range(sizeOf(floats([null, 7]), 1)), [7]],
  ['oneHot', () => tl.oneHot(ints([null, 2]), 5, { axis: 1 }), [null, 5, 2]],
  ['unique', () => tl.unique(floats([4])).idx, [4]],
  ['dynamicPartition', () => tl.dynamicPartition(floats([4, 2]), ints([4]), 2)[0], [null, 2]],
  ['dynamicStitch', () => tl.dynamicStitch([[4, 0]], [floats([2, 3])]), [5, 3]],
  [
    'scatterNd',
    () => tl.scatterNd(ints([null, 1]), floats(null), tl.shape(floats([null, 2]))),
    [null, 2],
  ],
])('%s', (_, build, shape) => {
  using graph = new tl.Graph();
  expect(graph.asDefault(build).shape).toEqual(shape);
});

test('what cannot fit is refused when the node is built', () => {
  using graph = new tl.Graph();
  graph.asDefault(() => {
    expect(() => tl.concat([floats([null, 2]), floats([null, 3])], 0)).toThrow('only on axis 0');
    expect(() => tl.unstack(floats([null]))).toThrow('pass { num }');
  });
});

test('what was unknown is settled and checked at run time', () => {
  using graph = new tl.Graph();
  const [transposed, checked] = graph.asDefault(() => {
    const x = tl.placeholder('float32', { name: 'x' });
    return [tl.transpose(x), tl.ensureShape(x, [null])];
  });
  using session = new tl.Session(graph);
  const feeds = { 'x:0': [[1, 2]] };
  expect(session.run(transposed, feeds).array()).toEqual([[1], [2]]);
  expect(() => session.run(checked, feeds)).toThrow('Shape [1,2] is not compatible');
});
