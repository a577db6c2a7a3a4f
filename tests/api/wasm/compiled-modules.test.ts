// `init` with modules that are already compiled, in programs that can compile nothing more.
import { execFileSync } from 'node:child_process';

import { expect, test } from 'vitest';

const PRELUDE = `
  import { readFileSync } from 'node:fs';
  import * as tl from 'tensorloom';
  const { Module, instantiate } = WebAssembly;
  const compiled = (name) => new Module(readFileSync('dist/' + name));
  const forbid = () => { throw new Error('Compiling is forbidden'); };
  Object.assign(WebAssembly, {
    Module: new Proxy(Module, { construct: forbid }),
    compile: forbid,
    validate: forbid,
    instantiate: (module, imports) => (module instanceof Module ? instantiate(module, imports) : forbid()),
  });
  const print = (value) => console.log(JSON.stringify(value));`;

function run(program: string) {
  const args = ['--input-type=module', '-e', PRELUDE + program];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8', timeout: 60_000 }));
}

test('a build with threads starts, whatever the environment prefers', () => {
  const result = run(`
    process.env.TENSORLOOM_BUILD = 'simd';
    await tl.init({ wasmModule: compiled('tensorloom.simd-threads.wasm'), threads: 2 });
    print({ ...tl.runtimeInfo(), squares: tl.square([2, 3]).array() });`);
  expect(result).toMatchObject({ build: 'simd-threads', threads: 2, squares: [4, 9] });
});

test('bad options are named, and a later call can succeed', () => {
  const [failures, build] = run(`
    const wasmModule = compiled('tensorloom.wasm');
    const failures = [];
    for (const options of [
      { wasmModule: new Uint8Array(8) },
      { wasmModule: null },
      { wasmModule: new Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0)) },
      { wasmModule, build: 'relaxed' },
      { wasmModule, wasmUrl: 'a.wasm' },
      { wasmModule, extraModules: [wasmModule] },
      { wasmModule, extraModules: { 'tensorloom.hdf5.wasm': 'a.wasm' } },
      { wasmModule, extraModules: { hdf5: wasmModule } },
    ]) {
      await tl.init(options).catch(({ code, message }) => failures.push(code + ' ' + message));
    }
    await tl.init({ wasmModule });
    print([failures, tl.runtimeInfo().build]);`);
  expect(failures).toEqual(
    [
      'wasmModule must be a compiled',
      'wasmModule must be a compiled',
      'not one of the builds',
      'with build',
      'with a single wasmUrl',
      'extraModules must be an object',
      'hdf5.wasm.. must be a compiled',
      "'hdf5' is not the name of",
    ].map((text) => expect.stringMatching(`^INVALID_ARGUMENT .*${text}`)),
  );
  expect(build).toBe('simd');
});
