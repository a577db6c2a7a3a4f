// The installed package in Node and its test runners.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { describe, expect, test } from 'vitest';

import { SOURCES } from '../../scripts/setup/sources.mjs';
import { consumer, exercised, installed, runInConsumer, runTool } from './support/consumer.mjs';

const read = (path) => readFileSync(join(installed, path), 'utf8');
const manifest = JSON.parse(read('package.json'));

describe('the tarball', () => {
  test('needs no other package and no install script', () => {
    const packages = readdirSync(join(consumer, 'node_modules'));
    expect(packages.filter((name) => !name.startsWith('.'))).toEqual(['tensorloom']);
    expect(
      Object.keys(manifest.scripts).filter((name) => /^(pre|post)?install$/.test(name)),
    ).toEqual([]);
  });

  test('has every file that it names, and the licence', () => {
    const targets = (entry) =>
      typeof entry === 'string' ? entry : Object.values(entry).flatMap(targets);
    const { exports, bin, main, types } = manifest;
    for (const file of targets({ exports, bin, main, types }))
      expect(read(file), file).not.toBe('');
    expect(read('LICENSE')).toContain('Apache License');
  });

  test('has a notice for each library that is compiled or bundled into it', () => {
    // The bundler heads each module with its path.
    const bundles = readdirSync(join(installed, 'dist')).filter((name) => name.startsWith('node-'));
    const code = bundles.map((name) => read(`dist/${name}`)).join('\n');
    const bundled = code.matchAll(/^\/\/ .*node_modules\/((@.*?\/)?.*?)\//gm);
    const libraries = new Set([
      ...SOURCES.map(({ name }) => name),
      ...[...bundled].map((match) => match[1]),
    ]);
    expect([...libraries]).toEqual(expect.arrayContaining(['@bufbuild/protobuf', 'h5wasm']));
    for (const library of libraries) expect(read('NOTICE')).toContain(library);
  });
});

const NODES = [process.execPath, process.env.TENSORLOOM_OTHER_NODE].filter(Boolean);

describe.each(NODES)('%s', (node) => {
  test.each(['import.mjs', 'require.cjs'])('%s works, and then exits', async (script) => {
    const output = await runInConsumer(node, '--disallow-code-generation-from-strings', script);
    expect(JSON.parse(output)).toEqual(exercised(2));
  });

  test('a .wasm that cannot be loaded is named, with the option that fixes it', async () => {
    const script = `const tl = require('tensorloom');
      tl.init({ wasmUrl: 'absent.wasm' })
        .catch((error) => console.log(error.message))
        .then(() => tl.init({ wasmUrl: require.resolve('tensorloom/tensorloom.wasm') }))
        .then(() => console.log('Then', tl.square(3).array()));`;
    expect(await runInConsumer(node, '-e', script)).toMatch(/absent\.wasm.*wasmUrl.*\nThen 9/);
  });
});

test('Node reads the code for Keras, its files and TFLite only when they are needed', async () => {
  const script = `const tl = require('tensorloom');
    const show = () => console.log(String(Object.keys(require.cache)).match(/(?<=node-)[\\w-]+(?=\\.cjs)/g).sort().join());
    tl.loadModel('frozen.pb')
      .then(show)
      .then(() => show(tl.keras.layers.dense(1)))
      .then(() => tl.loadModel('strokes.keras'))
      .then((model) => (show(), model.save({ format: 'keras' })))
      .then(show)
      .then(() => tl.loadModel('model.tflite'))
      .then(show);`;
  expect((await runInConsumer(process.execPath, '-e', script)).trim().split('\n')).toEqual([
    'bundle',
    'bundle,keras',
    'bundle,hdf5-reader,keras,zip',
    'bundle,hdf5-reader,hdf5-writer,keras,zip',
    'bundle,hdf5-reader,hdf5-writer,keras,tflite,zip',
  ]);
});

test('wasmUrl locates the HDF5 writer too, and a failure names it', async () => {
  const script = `const tl = require('tensorloom');
    let isThere = false;
    const wasmUrl = (name) => name.includes('hdf5') && !isThere ? 'absent' : require.resolve('tensorloom/' + name);
    tl.init({ wasmUrl }).then(async () => {
      const model = await tl.loadModel('strokes.keras');
      await model.save({ format: 'keras' }).catch((error) => console.log(error.message));
      isThere = true;
      console.log('Then', String.fromCharCode(...(await model.save({ format: 'keras' })).slice(0, 2)));
    });`;
  expect(await runInConsumer(process.execPath, '-e', script)).toMatch(
    /absent.*tensorloom\.hdf5\.wasm.*wasmUrl.*\nThen PK/,
  );
});

test('npx runs the command line', async () => {
  const args = ['tensorloom', 'run', 'frozen.pb', '-i', '[2]', '-o', 'logits', '--json'];
  const { logits } = JSON.parse(await runInConsumer('npx', '--offline', '--no', '--', ...args));
  expect(logits[0][0]).toBeCloseTo(-3.23994, 4);
});

describe.each(['node', 'jsdom'])('in the %s environment', (environment) => {
  test('Jest', async () => {
    const args = ['--env', environment, '--no-cache', '--json', 'jest.spec'];
    expect(JSON.parse(await runTool('jest', ...args))).toMatchObject({ numPassedTests: 5 });
  });

  test('Vitest', async () => {
    const args = ['run', '--environment', environment, '--globals', 'vitest.spec'];
    expect(await runTool('vitest', ...args)).toMatch(/Tests +1 passed/);
  });
});
