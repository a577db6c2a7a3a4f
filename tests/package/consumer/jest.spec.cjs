const tl = require('tensorloom');

beforeAll(() => tl.init({ threads: 2 }));

test("results are of the sandbox's own types", () => {
  expect(tl.square(Float32Array.of(2, 3)).data()).toStrictEqual(Float32Array.of(4, 9));
  expect(tl.gather(['a', 'é'], [1]).array()).toStrictEqual(['é']);
  expect(() => tl.gather([1], [1])).toThrow(tl.OpError);
});

test('a model loads from disk, and a graph from text', async () => {
  const model = await tl.loadModel('frozen.pb');
  const graph = tl.Graph.fromGraphDef(String(model.graph));
  const logits = await new tl.Session(graph).runAsync('logits:0', { ids: [2] });
  expect(logits.data()[0]).toBeCloseTo(-3.23994, 4);
});

test('a SavedModel loads, and is saved again', async () => {
  const model = await tl.loadModel('saved_model');
  const copy = await tl.loadModel(await model.save());
  expect(copy.variables.map((each) => each.array())).toEqual(
    model.variables.map((each) => each.array()),
  );
  expect(copy.variables).toHaveLength(3);
});

test('a Keras file loads, and is saved again', async () => {
  const model = await tl.loadModel('strokes.keras');
  const copy = await tl.loadModel(await model.save({ format: 'keras' }));
  expect(copy.weights.map((each) => each.array())).toEqual(
    model.weights.map((each) => each.array()),
  );
  expect(copy.weights).toHaveLength(9);
});

test('the WebGPU entry point shares the state', async () => {
  const gpu = { requestAdapter: async () => null };
  await expect(require('tensorloom/webgpu').enableWebGPU({ gpu })).rejects.toThrow(tl.OpError);
});
