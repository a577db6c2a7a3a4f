// Saving to a disk that behaves as Windows's do.

import { mkdirSync, readdirSync } from 'node:fs';
import fs from 'node:fs/promises';
import { join } from 'node:path';
import timers from 'node:timers/promises';

import * as tl from 'tensorloom';
import { afterEach, beforeAll, beforeEach, expect, test, vi } from 'vitest';

import { refusal } from '../support/errors.js';
import { expectAnswers, filesOf } from '../support/models.js';
import { scratchFolder } from '../support/saving.js';

beforeAll(() => tl.init());
beforeEach(() => void vi.spyOn(timers, 'setTimeout').mockResolvedValue(undefined));
afterEach(() => void vi.restoreAllMocks());

/** Makes one of Node's functions fail with `code` whenever `fails` says so of its path. */
function failWhen(
  name: 'rename' | 'unlink' | 'rm' | 'mkdir' | 'readdir',
  code: string,
  fails: (path: string) => boolean,
) {
  const real = fs[name] as (...args: unknown[]) => Promise<never>;
  vi.spyOn(fs, name).mockImplementation(async (...args: unknown[]) => {
    if (fails(String(args[0]))) throw Object.assign(new Error(`${code}: ${name}`), { code });
    return real(...args);
  });
}

const save = (path: string, w: number) => tl.saveCheckpoint(path, { w: tl.variable(w) });
const valueAt = async (path: string) => (await tl.readCheckpoint(path)).get('w')!.array();

test.each(['EPERM', 'EACCES', 'EBUSY'])('a passing %s is waited out', async (code) => {
  const folder = scratchFolder();
  for (const name of ['rename', 'unlink'] as const) {
    let count = 0;
    failWhen(name, code, () => ++count % 4 !== 0);
  }
  for (const value of [1, 2]) await save(folder, value);
  expect(await valueAt(folder)).toBe(2);
  expect(readdirSync(folder)).toEqual(['checkpoint', 'ckpt.data-00000-of-00001', 'ckpt.index']);
});

test('a lasting one is reported, and leaves the old checkpoint', async () => {
  const folder = scratchFolder();
  await save(folder, 1);
  failWhen('rename', 'EPERM', () => true);
  failWhen('rm', 'EBUSY', () => true);
  await expect(save(folder, 2)).rejects.toEqual(refusal('PERMISSION_DENIED', 'rename'));
  expect(await valueAt(folder)).toBe(1);
});

test("a drive's root, which cannot be made and has a folder that cannot be read", async () => {
  const [root, elsewhere] = [scratchFolder(), scratchFolder()];
  mkdirSync(join(root, 'System Volume Information'));
  failWhen('mkdir', 'EPERM', (path) => path === root);
  failWhen('readdir', 'EPERM', (path) => /System Volume|private/.test(path));
  await save(join(root, 'run'), 1);
  expect(await valueAt(root)).toBe(1);

  using model = await tl.loadModel(filesOf('linear'));
  await model.save(root);
  using loaded = await tl.loadModel(root);
  await loaded.save(elsewhere);
  mkdirSync(join(root, 'private'));
  await loaded.save(root);
  for (const path of [root, elsewhere]) {
    using copy = await tl.loadModel(path);
    await expectAnswers(copy, 'linear');
  }
});
