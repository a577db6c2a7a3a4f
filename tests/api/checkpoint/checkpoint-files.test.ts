import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { saveWithFault } from '../support/failing-disk.js';
import { serveFiles } from '../support/model-server.js';
import { filesIn, saveAndDie, savedFixture, scratchFolder } from '../support/saving.js';

const valueAt = async (source: tl.FileSource) =>
  (await tl.readCheckpoint(source)).get('w')!.array();
const save = (path: string, value: number) => tl.saveCheckpoint(path, { w: tl.variable(value) });

beforeAll(() => tl.init());

test('a path is a prefix, and its folders are made', async () => {
  const folder = join(scratchFolder(), 'my runs', 'é');
  await save(join(folder, 'step'), 1);
  await save(join(folder, 'step'), 2);
  expect(readdirSync(folder)).toEqual(['checkpoint', 'step.data-00000-of-00001', 'step.index']);
  for (const name of ['', 'step', 'step.index']) expect(await valueAt(join(folder, name))).toBe(2);
});

test("a checkpoint saved into a folder becomes the folder's latest", async () => {
  const folder = scratchFolder();
  cpSync(savedFixture('tensorflow/dtypes'), folder, { recursive: true });
  await save(folder, 3);
  expect(await valueAt(folder)).toBe(3);
});

test('a prefix keeps its checkpoint when a folder of the same name appears', async () => {
  const prefix = join(scratchFolder(), 'run');
  await save(prefix, 1);
  mkdirSync(prefix);
  expect(await valueAt(prefix)).toBe(1);
  await save(`${prefix}/`, 2);
  await save(prefix, 3);
  expect([await valueAt(prefix), await valueAt(`${prefix}/`)]).toEqual([3, 2]);
});

test("a path that names a checkpoint's index restores what was saved to it", async () => {
  const path = join(scratchFolder(), 'run.index');
  await save(path, 1);
  expect(await valueAt(path)).toBe(1);
});

describe('the state file', () => {
  const stateOf = (folder: string) => readFileSync(join(folder, 'checkpoint'), 'utf8');

  /** Each checkpoint holds its place in the list. */
  async function folderWith(prefixes: string[], state?: string) {
    const folder = scratchFolder();
    for (const [index, prefix] of prefixes.entries()) await save(join(folder, prefix), index);
    if (state === undefined) rmSync(join(folder, 'checkpoint'));
    else writeFileSync(join(folder, 'checkpoint'), state);
    return folder;
  }

  test('leads to the latest save, to a folder or to a prefix', async () => {
    const folder = scratchFolder();
    for (const [value, name] of ['', 'epoch-9', 'é "a"', 'a\\b', '', 'checkpoint'].entries()) {
      await save(join(folder, name), value);
      expect([await valueAt(folder), await valueAt(filesIn(folder))]).toEqual([value, value]);
    }
    expect(await valueAt((await serveFiles(filesIn(folder))).url)).toBe(5);
  });

  test.each([
    ['0005.ckpt', 'model_checkpoint_path: "/home/me/run/0005.ckpt"'],
    ['0005.ckpt', String.raw`model_checkpoint_path: "C:\\Users\\me\\run\\0005.ckpt"`],
    ['123', String.raw`model_checkpoint_path: ".\\123"`],
    ['été', String.raw`model_checkpoint_path: "/caf\303\251/\303\251t\303\251"`],
    ['b', 'model_checkpoint_path: "gs://bucket/run/b"'],
    ['b', 'model_checkpoint_path: "run/b"'],
    ['sub/a', 'model_checkpoint_path: "sub/a"'],
    ['sub/b', 'model_checkpoint_path: "/old/run/sub/b"'],
    ['sub/a', 'model_checkpoint_path: "/old/run/sub/a"'],
    ['b', `\ufeff# model_checkpoint_path: "a"\r\n  model_checkpoint_path : 'b'\r\n`],
  ])('leads to %s with %s', async (prefix, state) => {
    expect(await valueAt(await folderWith(['a', prefix, 'ckpt'], state))).toBe(1);
  });

  test('that leads into a subfolder is not taken for a namesake outside it', async () => {
    const folder = await folderWith(['ckpt', 'best/ckpt'], '');
    for (const path of [join(folder, 'best', 'ckpt'), 'best/ckpt']) {
      writeFileSync(join(folder, 'checkpoint'), `model_checkpoint_path: ${JSON.stringify(path)}`);
      await save(join(folder, 'best', 'ckpt'), 1);
      expect(await valueAt(folder)).toBe(1);
      rmSync(join(folder, 'best', 'ckpt.index'));
      await expect(valueAt(folder)).rejects.toThrow(refusal('FAILED_PRECONDITION', path));
      await save(folder, 2);
      expect(stateOf(folder)).toContain(`all_model_checkpoint_paths: ${JSON.stringify(path)}`);
    }
  });

  test('keeps its other entries, with a time for each if they had one', async () => {
    const folder = await folderWith(
      ['a', 'b'],
      'model_checkpoint_path: "/old/b" all_model_checkpoint_paths: ["/old/a", "/old/b"] ' +
        'all_model_checkpoint_timestamps: [10.5, 20.5] last_preserved_timestamp: 5.5',
    );
    await save(join(folder, 'a'), 2);
    expect(stateOf(folder).split('\n')).toEqual([
      'model_checkpoint_path: "a"',
      'all_model_checkpoint_paths: "/old/b"',
      'all_model_checkpoint_paths: "a"',
      'all_model_checkpoint_timestamps: 20.5',
      expect.stringMatching(/^all_model_checkpoint_timestamps: \d{10}/),
      'last_preserved_timestamp: 5.5',
      '',
    ]);
  });

  test.each(['gone', '../elsewhere/a'])('that names %s is not passed over', async (path) => {
    const folder = await folderWith(['a'], `model_checkpoint_path: "${path}"`);
    await expect(valueAt(folder)).rejects.toThrow(refusal('FAILED_PRECONDITION', `'${path}'`));
    expect(await valueAt(join(folder, 'a'))).toBe(0);
  });

  test('that is something else is refused, and a save keeps it', async () => {
    const folder = await folderWith(['a'], 'my notes');
    await expect(valueAt(folder)).rejects.toThrow(refusal('DATA_LOSS', 'delete that file'));
    await save(join(folder, 'b'), 5);
    expect(await valueAt(folder)).toBe(5);
    expect(readFileSync(join(folder, 'checkpoint.unreadable'), 'utf8')).toBe('my notes');
  });

  test('is done without where a subfolder has its name', async () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, 'checkpoint'));
    for (const value of [1, 2]) await save(join(folder, 'a'), value);
    await save(join(folder, 'b'), 3);
    expect(await valueAt(join(folder, 'a'))).toBe(2);
    await expect(valueAt(folder)).rejects.toThrow(invalid('a.index, b.index'));
  });

  test('is needed to choose among several checkpoints', async () => {
    const folder = await folderWith(['ckpt', 'epoch-9']);
    await expect(valueAt(folder)).rejects.toThrow(invalid('ckpt.index, epoch-9.index'));
  });

  test("is not needed for a folder's only checkpoint, which outlasts a failed save", async () => {
    const outcomes = [];
    for (let count = 0, metFault = true; metFault; count++) {
      const folder = await folderWith(['a']);
      ({ metFault } = await saveWithFault('death', count, () => save(join(folder, 'b'), 1)));
      outcomes.push(await valueAt(folder));
    }
    expect(outcomes.join('')).toMatch(/^0+1+$/);
  });
});

test('of overlapping saves, the last to start wins', async () => {
  const prefix = join(scratchFolder(), 'run');
  await Promise.all([1, 2, 3, 4].map((value) => save(prefix, value)));
  expect(await valueAt(prefix)).toBe(4);
});

test('processes can save side by side in one folder', async () => {
  const folder = scratchFolder();
  const script = `const tl = require('tensorloom');
    tl.init().then(async () => {
      for (let w = 0; w <= 40; w++) await tl.saveCheckpoint(process.argv[1], { w: tl.variable(w) });
    });`;
  const prefixes = ['a', 'b', 'c'].map((name) => join(folder, name));
  await Promise.all(
    prefixes.map((each) => promisify(execFile)(process.execPath, ['-e', script, each])),
  );
  for (const path of [folder, ...prefixes]) expect(await valueAt(path)).toBe(40);
});

test('says why it cannot read or write', async () => {
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, '');
  await expect(valueAt(`${file}2`)).rejects.toThrow(refusal('NOT_FOUND', 'file2.index'));
  await expect(save(join(file, 'run'), 1)).rejects.toThrow(refusal('FAILED_PRECONDITION', file));
});

test('a process killed at any point of a save leaves the old or the new checkpoint', async () => {
  const folder = scratchFolder();
  const prefix = join(folder, 'run');
  const outcomes = [];
  for (let changes = 0, isKilled = true; isKilled; changes++) {
    // Each save starts from what the last death left.
    await save(prefix, 1);
    expect(readdirSync(folder)).toEqual(['checkpoint', 'run.data-00000-of-00001', 'run.index']);
    isKilled = saveAndDie(prefix, changes);
    outcomes.push(await valueAt(prefix));
  }
  expect(outcomes.join('')).toMatch(/^1{2,}2{2,}$/);
});
