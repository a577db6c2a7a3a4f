// The package as a CommonJS project sees it under Jest, whose sandbox has its own globals.
const { execFileSync } = require('node:child_process');
const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const tl = require('tensorloom');

const root = join(__dirname, '..', '..');
const runNode = (...args) => execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8' });

beforeAll(() => tl.init({ threads: 2 }));

test('init can be called again, and keeps the state', async () => {
  const x = tl.tensor([1, 2]);
  await tl.init();
  expect(x.array()).toEqual([1, 2]);
});

test('results are of the types that the sandbox knows', () => {
  const rows = tl.gather(tl.tensor(Float32Array.of(1, 2, 3, 4), { shape: [2, 2] }), [1]);
  expect(rows.data()).toStrictEqual(Float32Array.of(3, 4));
  expect(rows.withSlice(':, 0', 0).array()).toStrictEqual([[0, 4]]);
  expect(() => tl.gather(rows, [3])).toThrow(tl.OpError);
  expect(() => rows.op).toThrow(tl.AttributeError);
});

test('strings go in and come out', () => {
  expect(tl.gather(['a', 'é'], [1]).array()).toStrictEqual(['é']);
});

test("a graph is read from Node's Buffer, printed, and run", async () => {
  const bytes = readFileSync(join(root, 'tests/fixtures/graphs/embedding_classifier.pb'));
  const graph = tl.Graph.fromGraphDef(String(tl.Graph.fromGraphDef(bytes)));
  expect(String(graph.operation('embedded'))).toContain('op: "Gather"');
  const logits = await new tl.Session(graph).runAsync('logits:0', { ids: [2] });
  expect(logits.data()[0]).toBeCloseTo(-3.23994, 4);
});

test('require and import share one runtime, which must be loaded before use', () => {
  const script = `
    const required = require('tensorloom');
    try { required.tensor(1); } catch (error) { console.log(error.code); }
    import('tensorloom').then(async (imported) => {
      await imported.init();
      console.log(imported.square(required.tensor(3)).array());
    });`;
  expect(runNode('--input-type=commonjs', '-e', script)).toMatch(/^FAILED_PRECONDITION\n.*9/);
});

test('the quickstart runs', () => {
  const output = runNode('examples/quickstart.mjs');
  expect(output).toContain('[[7 8 9]\n [1 2 3]]');
  expect(output).toContain('op: "Square"');
  expect(output).toContain('0.5414');
});

test('workers start from inside the sandbox', async () => {
  const square = tl.ones([256, 256]);
  const corner = () => tl.tidy(() => tl.matmul(square, square).data().at(-1));
  while (tl.runtimeInfo().runningThreads < tl.runtimeInfo().threads) {
    corner();
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  expect(corner()).toBe(256);
}, 60_000);
