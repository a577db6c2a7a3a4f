// Builds and threads in Node. Each case is a program of its own, since `init` chooses once.
import { spawnSync } from 'node:child_process';

import { expect, test } from 'vitest';

const PRELUDE = `
  import * as tl from 'tensorloom';
  const print = (value) => console.log(JSON.stringify(value));
  const product = (size) => tl.tidy(() => {
    const image = tl.ones([1, 32, 32, size]);
    return tl.reduceSum(tl.conv2d(image, tl.ones([2, 2, size, size]), { strides: 2 })).array();
  });
  async function workUntilAllRun() {
    for (let info; (info = tl.runtimeInfo()).runningThreads < info.threads; ) {
      product(256);
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  }`;

/** What the program prints. It must end by itself, without a word on stderr. */
function run(program: string, env: Record<string, string> = {}, options: string[] = []) {
  const { stdout, stderr, status } = spawnSync(
    process.execPath,
    [...options, '--input-type=module', '-e', PRELUDE + program],
    {
      encoding: 'utf8',
      timeout: 60_000,
      env: { ...process.env, TENSORLOOM_BUILD: '', TENSORLOOM_THREADS: '', ...env },
    },
  );
  expect({ stderr, status }).toEqual({ stderr: '', status: 0 });
  return JSON.parse(stdout);
}

const infoAfter = (options: string, env?: Record<string, string>) =>
  run(`await tl.init(${options}); print(tl.runtimeInfo());`, env);

test('one thread loads a build without shared memory', () => {
  expect(infoAfter('{ threads: 1 }')).toEqual({
    build: expect.stringMatching(/^(simd|relaxed)$/),
    threads: 1,
    runningThreads: 1,
  });
});

test('the environment gives defaults, which options override', () => {
  const env = { TENSORLOOM_BUILD: 'simd-threads', TENSORLOOM_THREADS: '3' };
  expect(infoAfter('', env)).toMatchObject({ build: 'simd-threads', threads: 3 });
  expect(infoAfter(`{ build: 'simd' }`, env)).toMatchObject({ build: 'simd', threads: 1 });
});

test('wasmUrl names one build, or locates the chosen one', () => {
  const threeFrom = (wasmUrl: string) => infoAfter(`{ threads: 3, wasmUrl: ${wasmUrl} }`);
  expect(threeFrom(`'dist/tensorloom.wasm'`)).toMatchObject({ build: 'simd', threads: 1 });
  expect(threeFrom(`import.meta.resolve('tensorloom/tensorloom.simd-threads.wasm')`).threads).toBe(
    3,
  );
  expect(threeFrom(`(name) => 'dist/' + name`).threads).toBe(3);
  const onlyPlain = `(name) => (name === 'tensorloom.wasm' ? 'dist/' : 'missing/') + name`;
  expect(threeFrom(onlyPlain)).toMatchObject({ build: 'simd', threads: 1 });
});

test('bad options are named, and init can be tried again', () => {
  const messages = run(`
    const messages = [];
    const missing = { build: 'simd-threads', wasmUrl: (name) => 'missing/' + name };
    for (const options of [{ threads: 0 }, { threads: 1.5 }, { build: 'fast' }, missing]) {
      await tl.init(options).catch((error) => messages.push(error.message));
    }
    await tl.init();
    print(messages);`);
  expect(messages).toEqual([
    expect.stringMatching(/^threads must be .* is 0$/),
    expect.stringMatching(/^threads must be .* is 1.5$/),
    expect.stringMatching(/^build must be one of simd, .* is fast$/),
    expect.stringContaining('missing/tensorloom.simd-threads.wasm'),
  ]);
});

test('workers start only for large ops, and let the program end', () => {
  const program = `
    await tl.init({ threads: 3 });
    for (let i = 0; i < 2000; i++) product(4);
    await new Promise((resolve) => setTimeout(resolve, 300));
    const before = tl.runtimeInfo().runningThreads;
    await workUntilAllRun();
    print([before, tl.runtimeInfo().runningThreads, product(128)]);`;
  const options = ['--disallow-code-generation-from-strings'];
  expect(run(program, {}, options)).toEqual([1, 3, 1024 * 128 * 128]);
});

test('workers follow the memory as it grows, and running out of it can be caught', () => {
  const [sums, code, after] = run(`
    await tl.init({ threads: 3 });
    await workUntilAllRun();
    const sums = new Set();
    let code;
    try {
      // Never freed, so that what follows lies in new memory.
      for (let size = 1 << 20; ; size *= 4) {
        tl.zeros([size > 1 << 24 ? 2 ** 30 - 64 : size]);
        sums.add(product(128));
      }
    } catch (error) {
      code = error.code;
    }
    print([[...sums], code, product(64)]);`);
  expect([sums, code, after]).toEqual([[1024 * 128 * 128], 'RESOURCE_EXHAUSTED', 1024 * 64 * 64]);
});
