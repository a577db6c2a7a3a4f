import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { invalid, refusal } from './support/errors.js';
import { savedFixture, scratchFolder } from './support/saving.js';

const valueAt = async (source: string) => (await tl.readCheckpoint(source)).get('w')!.array();
const save = (path: string, value: number) => tl.saveCheckpoint(path, { w: tl.variable(value) });

beforeAll(() => tl.init());

test('a path is a prefix, and its folders are made', async () => {
  const folder = join(scratchFolder(), 'my runs', 'é');
  await save(join(folder, 'step'), 1);
  await save(join(folder, 'step'), 2);
  expect(readdirSync(folder)).toEqual(['step.data-00000-of-00001', 'step.index']);
  for (const name of ['', 'step', 'step.index']) expect(await valueAt(join(folder, name))).toBe(2);
});

test("a checkpoint saved into a folder becomes the folder's latest", async () => {
  const folder = scratchFolder();
  cpSync(savedFixture('tensorflow/dtypes'), folder, { recursive: true });
  await save(folder, 3);
  expect(await valueAt(folder)).toBe(3);
});

test('several checkpoints in a folder are named, not guessed among', async () => {
  const folder = scratchFolder();
  await Promise.all(['a', 'b'].map((name) => save(join(folder, name), 1)));
  await expect(valueAt(folder)).rejects.toThrow(invalid('a.index, b.index'));
});

test('of overlapping saves, the last to start wins', async () => {
  const prefix = join(scratchFolder(), 'run');
  await Promise.all([1, 2, 3, 4].map((value) => save(prefix, value)));
  expect(await valueAt(prefix)).toBe(4);
});

test('says why it cannot read or write', async () => {
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, '');
  await expect(valueAt(`${file}2`)).rejects.toThrow(refusal('NOT_FOUND', 'file2.index'));
  await expect(save(join(file, 'run'), 1)).rejects.toThrow(refusal('FAILED_PRECONDITION', file));
});

test('a process killed at any point of a save leaves the old or the new checkpoint', async () => {
  const script = fileURLToPath(new URL('support/die-while-saving.mjs', import.meta.url));
  const folder = scratchFolder();
  const prefix = join(folder, 'run');
  const outcomes = [];
  for (let changes = 0, isKilled = true; isKilled; changes++) {
    // Each save starts from what the last death left.
    await save(prefix, 1);
    expect(readdirSync(folder)).toEqual(['run.data-00000-of-00001', 'run.index']);
    const { signal, stderr } = spawnSync(process.execPath, [script, prefix, `${changes}`]);
    expect(String(stderr)).toBe('');
    isKilled = signal === 'SIGKILL';
    outcomes.push(await valueAt(prefix));
  }
  expect(outcomes.join('')).toMatch(/^1{2,}2{2,}$/);
});
