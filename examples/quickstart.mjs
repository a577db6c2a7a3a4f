// A tour of Tensorloom. `npm start` builds the package and runs this.
import { readFile } from 'node:fs/promises';

import * as tl from 'tensorloom';

await tl.init();

const show = (title, value) => console.log(`\n# ${title}\n${String(value).trimEnd()}`);

// Ops compute at once. `tidy` frees the tensors made inside it.
tl.tidy(() => {
  const table = tl.constant([
    [1, 2, 3],
    [4, 5, 6],
    [7, 8, 9],
  ]);
  show('Rows 2 and 0 of a table', tl.gather(table, [2, 0]));
  show('The table with zeros at [::2, 1:]', table.withSlice('::2, 1:', 0));
});

// The same functions add nodes while a graph is the default.
const graph = new tl.Graph();
const squares = graph.asDefault(() =>
  tl.square(tl.placeholder('float32', { shape: [null], name: 'x' })),
);
show('A tensor in a graph', squares);
show('The node that produces it', squares.op);
show('Its value when x is [1, 2, 3]', new tl.Session(graph).run(squares, { x: [1, 2, 3] }));

// TensorFlow 2.19 wrote this file: an embedding and two dense layers.
const file = new URL('../tests/fixtures/graphs/embedding_classifier.pb', import.meta.url);
const classifier = new tl.Session(tl.Graph.fromGraphDef(await readFile(file)));
show(
  'A graph from TensorFlow, classifying the ids [2, 0, 5]',
  classifier.run('probabilities:0', { 'ids:0': [2, 0, 5] }),
);
