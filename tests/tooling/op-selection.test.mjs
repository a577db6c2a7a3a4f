// Links a few op files without gradients, as `--ops` and `--no-gradients` do, and runs js/ on them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { beforeAll, expect, test, vi } from 'vitest';

import { buildsOf } from '../../scripts/build/variants.mjs';
import { linkWasm } from '../../scripts/build/wasm.mjs';
import { writeBytes } from '../../scripts/lib/files.mjs';
import { ensureToolchain } from '../../scripts/setup/toolchain.mjs';

// A family and some files, among them one that is compiled in each of the core's ways.
const OPS = ['array/fill', 'array/identity', 'control', 'math/exponential', 'nn/softmax'];
// The link may have to wait for another command's build.
const LINK_TIMEOUT = 900_000;

let tl;
let names;

beforeAll(async () => {
  const options = { dev: true, ops: OPS, gradients: false };
  const { simd: folder } = await linkWasm(await ensureToolchain(), options);
  const module = readFileSync(join(folder, 'core.wasm'));
  const [section] = WebAssembly.Module.customSections(new WebAssembly.Module(module), 'name');
  names = Buffer.from(section).toString('latin1');

  const wasmUrl = join(folder, 'tensorloom.wasm');
  writeBytes(wasmUrl, buildsOf(module, 'simd').plain);
  vi.doMock('../../js/generated/core.js', () => import(join(folder, 'core.js')));
  tl = await import('../../js/index.js');
  await tl.init({ wasmUrl });
}, LINK_TIMEOUT);

const unimplemented = (message) =>
  expect.objectContaining({ code: 'UNIMPLEMENTED', message: expect.stringMatching(message) });

function runInGraph(compute, values) {
  using graph = new tl.Graph();
  const y = graph.asDefault(() => compute(tl.placeholder('float32', { name: 'x' })));
  using session = new tl.Session(graph);
  return session.run(y, { 'x:0': values }).array();
}

test('the selected ops run', () => {
  expect(tl.listOps()).toEqual(expect.arrayContaining(['Exp', 'Softmax', 'Switch', 'While']));
  expect(tl.softmax(tl.exp([3, 3])).array()).toEqual([0.5, 0.5]);
  expect(runInGraph((x) => tl.softmax(tl.exp(x)), [3, 3])).toEqual([0.5, 0.5]);
});

test('any other op is refused by name', () => {
  expect(tl.listOps()).not.toContain('Sin');
  expect(() => tl.sin([1])).toThrow(unimplemented(/Op Sin is not supported/));
  expect(() => runInGraph(tl.sin, [1])).toThrow(unimplemented(/not supported: Sin/));
});

test.each(['Exp', 'Identity'])('the gradient of %s is refused by name', (op) => {
  const x = tl.tensor(1);
  const differentiate = () => tl.valueAndGrads(() => tl[op.toLowerCase()](x), [x]);
  expect(differentiate).toThrow(unimplemented(`Op ${op} has no gradient`));
});

test('what is left out is not in the module', () => {
  const holds = (name) => names.includes(name);
  const selected = ['RegisterSoftmaxOps', 'RegisterExponentialOps', 'FillKernel'];
  expect(selected.filter(holds)).toEqual(selected);
  const otherOps = [
    'RegisterTrigonometricOps',
    'RegisterRegexOps',
    'ArithmeticScanKernel',
    're2::',
  ];
  const gradients = ['SoftmaxGradient', 'FillGradient', 'WhileGradient', 'ChainByFactor'];
  expect([...otherOps, ...gradients].filter(holds)).toEqual([]);
});
