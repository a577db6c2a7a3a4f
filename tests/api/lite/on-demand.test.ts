// A process fetches a part only once, so each of these has its own.

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

import { expect, test } from 'vitest';

import { MODELS } from '../support/models.js';

/** `program` has `tl`, whose `init` notes the files that it is asked for, and prints JSON. */
function run(program: string, entry = 'tensorloom/lite') {
  const script = `
    import * as tl from '${entry}';
    const files = [];
    const wasmUrl = (name) => (files.push(name), 'dist/' + name);
    const MODELS = ${JSON.stringify(join(MODELS, '/'))};
    console.log(JSON.stringify(await (async () => { ${program} })()));`;
  return JSON.parse(String(execFileSync(process.execPath, ['--input-type=module', '-e', script])));
}

const CORE = 'tensorloom.lite.wasm';
const EXTRA = 'tensorloom.lite-extra.wasm';

test.each([
  ['keras_mobile_net', [CORE]],
  ['keras_transformer', [CORE]],
  ['keras_tagger', [CORE, EXTRA]],
  ['keras_int8_attention', [CORE, EXTRA]],
])('%s fetches %j', (name, expected) => {
  const files = run(`
    await tl.init({ wasmUrl, build: 'simd' });
    await Promise.all([tl.loadModel(MODELS + '${name}'), tl.loadModel(MODELS + '${name}')]);
    return files;`);
  expect(files).toEqual(expected);
});

test('a graph in half precision fetches the pass for it', () => {
  const graph = `node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_HALF } } }`;
  const files = run(`
    await tl.init({ wasmUrl, build: 'simd' });
    await tl.loadModel(new TextEncoder().encode(${JSON.stringify(graph)}));
    return files;`);
  expect(files).toEqual([CORE, EXTRA]);
});

test('a part that could not be fetched is asked for again by the next load', () => {
  const outcomes = run(`
    let isDown = true;
    await tl.init({ build: 'simd', wasmUrl: (name) => (isDown && /extra/.test(name) ? 'absent' : wasmUrl(name)) });
    const load = () => tl.loadModel(MODELS + 'keras_tagger').then(() => 'loaded', ({ code }) => code);
    const first = await load();
    isDown = false;
    return [first, await load()];`);
  expect(outcomes).toEqual(['UNAVAILABLE', 'loaded']);
});

test('workers that are running get the integer kernels, and share their loops', () => {
  const program = `
    await tl.init({ threads: 2 });
    const turn = () => new Promise((resolve) => setTimeout(resolve, 1));
    const levels = tl.cast(tl.reshape(tl.floorMod(tl.range(512 * 512), 251), [512, 512]), 'int8');
    const floats = tl.cast(levels, 'float32');
    while (tl.runtimeInfo().runningThreads < 2) await turn(tl.matmul(floats, floats).dispose());

    await tl.loadModel(MODELS + 'keras_int8_attention');
    const sums = new Set();
    for (let rounds = 0; rounds < 20; rounds += tl.runtimeInfo().runningThreads - 1) {
      const product = tl.rawOps.BatchMatMulV3({ x: levels, y: levels, Tout: 'int32' });
      sums.add(tl.reduceSum(tl.abs(product)).item());
      await turn();
    }
    return [...sums];`;
  const sums = run(program);
  expect(sums).toHaveLength(1);
  expect(sums).toEqual(run(program, 'tensorloom'));
});

test('an op that comes on demand is refused until then', () => {
  const [before, after] = run(`
    await tl.init();
    const { Roll } = tl.rawOps;
    const roll = () => { try { return Roll({ input: [1, 2, 3], shift: 1, axis: 0 }).array(); } catch ({ code }) { return code; } };
    const before = roll();
    await tl.loadModel(MODELS + 'keras_tagger');
    return [before, roll()];`);
  expect([before, after]).toEqual(['UNIMPLEMENTED', [3, 1, 2]]);
});

test('an output of an op that lite lacks is refused by the name of that op', () => {
  const graph = `
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "u" op: "Unique" input: "x" attr { key: "T" value { type: DT_FLOAT } } }`;
  const message = run(`
    const model = await tl.loadModel(new TextEncoder().encode(${JSON.stringify(graph)}));
    try { model.run({ 'x:0': [1] }, { outputs: 'u:1' }); } catch ({ code, message }) { return code + ' ' + message; }`);
  expect(message).toMatch(/^UNIMPLEMENTED .*Unique.*import 'tensorloom' instead/);
});
