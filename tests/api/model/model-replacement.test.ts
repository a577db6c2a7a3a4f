// Saving a model where one is already, and the files that go along with it.

import { existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid } from '../support/errors.js';
import { saveWithFault, type Fault } from '../support/failing-disk.js';
import { bytesOf, serveFiles, writeFiles } from '../support/model-server.js';
import { filesIn, saveAndDie, savedFixture, scratchFolder } from '../support/saving.js';

const FAULTS: Fault[] = ['hiccup', 'death'];
const textOf = (bytes: Uint8Array | undefined) => new TextDecoder().decode(bytes);

/** Any mix of two of these loads and runs, since their variables have the same names and shapes. */
function modelFiles(version: number, weight = version) {
  const w = tl.variable(weight, { name: 'w' });
  const traced = tl.trace(() => tl.stack([tl.tensor(version), w.read()]), { inputSignature: [] });
  return tl.saveModel(traced, { assets: { 'deep/.version': `${version}` } });
}

const modelOf = async (version: number, weight = version) =>
  tl.loadModel((await modelFiles(version, weight)).set('notes.txt', bytesOf(`${version}`)));
const folderWith = async (version: number) => writeFiles(await (await modelOf(version)).save());

/** The versions of the graph, the weight, the asset and the other file. */
async function versionsAt(source: tl.FileSource): Promise<string> {
  using model = await tl.loadModel(source);
  const files = await model.save();
  const texts = ['assets/deep/.version', 'notes.txt'].map((name) => textOf(files.get(name)));
  return [...model.run().output_0.data(), ...texts].join('');
}

/** TensorFlow knows nothing of a staged model. */
async function versionsForTensorFlow(folder: string): Promise<string | undefined> {
  if (!existsSync(join(folder, 'saved_model.pb'))) return undefined;
  return versionsAt(new Map([...filesIn(folder)].filter(([name]) => !name.includes('.staged'))));
}

/** A folder whose save of version 2 stopped just after version 1 was given up. */
async function halfReplaced(): Promise<string> {
  const model = await modelOf(2);
  for (let count = 0; ; count++) {
    const folder = await folderWith(1);
    await saveWithFault('death', count, () => model.save(folder));
    if (!existsSync(join(folder, 'saved_model.pb'))) return folder;
  }
}

beforeAll(() => tl.init());

describe.each(FAULTS)('after a %s at any point of a save', (fault) => {
  test('there is the old model or the new one, and the next save tidies up', async () => {
    const [second, third] = [await modelOf(2), await modelOf(3)];
    const outcomes = [];
    for (let count = 0, metFault = true; metFault; count++) {
      const folder = await folderWith(1);
      const result = await saveWithFault(fault, count, () => second.save(folder));
      ({ metFault } = result);
      const found = await versionsAt(folder);
      outcomes.push(found);
      if (result.isSaved) expect(await versionsForTensorFlow(folder)).toBe('2222');
      expect([found, undefined]).toContain(await versionsForTensorFlow(folder));
      await third.save(folder);
      expect(filesIn(folder)).toEqual(await third.save());
    }
    expect(outcomes.join(' ')).toMatch(/^(1111 ){10,}(2222 ?){10,}$/);
  });

  test('that follows an unfinished one, there is still a whole model', async () => {
    const [files, third] = [filesIn(await halfReplaced()), await modelOf(3)];
    const outcomes = [];
    for (let count = 0, metFault = true; metFault; count++) {
      const folder = writeFiles(files);
      ({ metFault } = await saveWithFault(fault, count, () => third.save(folder)));
      outcomes.push(await versionsAt(folder));
      expect([outcomes.at(-1), undefined]).toContain(await versionsForTensorFlow(folder));
    }
    expect(new Set(outcomes)).toEqual(new Set(['2222', '3333']));
  });

  test('of new weights alone, TensorFlow too has a model', async () => {
    const tuned = await modelOf(1, 2);
    const outcomes = [];
    for (let count = 0, metFault = true; metFault; count++) {
      const folder = await folderWith(1);
      ({ metFault } = await saveWithFault(fault, count, () => tuned.save(folder)));
      outcomes.push(await versionsForTensorFlow(folder));
    }
    expect(outcomes.join(' ')).toMatch(/^(1111 )+(1211 ?)+$/);
  });
});

test('a process killed at any point of a save leaves the old model or the new one', async () => {
  const next = await folderWith(2);
  const outcomes = [];
  for (let count = 0, isKilled = true; isKilled; count++) {
    const folder = await folderWith(1);
    isKilled = saveAndDie(folder, count, next);
    outcomes.push(await versionsAt(folder));
  }
  expect(outcomes.join(' ')).toMatch(/^(1111 )+(2222 ?)+$/);
}, 120_000);

test('a model whose save is unfinished is found by every route', async () => {
  const folder = await halfReplaced();
  expect(await versionsAt(join(folder, 'saved_model.pb'))).toBe('2222');
  expect(await versionsAt(filesIn(folder))).toBe('2222');
  expect(await versionsAt((await serveFiles(filesIn(folder))).url)).toBe('222');
  expect((await tl.readCheckpoint(folder)).get('w')!.array()).toBe(2);
  await (await tl.loadModel(folder)).save(folder);
  expect(await versionsForTensorFlow(folder)).toBe('2222');
});

test("the old model's own files go, and the user's stay", async () => {
  const files = filesIn(savedFixture('tensorflow/recurrent'));
  for (const name of ['keras_metadata.pb', 'saved_model.pbtxt', 'mine.txt'])
    files.set(name, bytesOf('old'));
  const folder = writeFiles(files);
  await tl.saveModel(
    folder,
    tl.trace(() => tl.tensor(1), { inputSignature: [] }),
  );
  expect([...filesIn(folder).keys()]).toEqual(['mine.txt', 'saved_model.pb']);
});

test.each(['ckpt', 'epoch-9', 'runs/ckpt'])(
  "the checkpoints beside a model do not displace the destination's %s",
  async (prefix) => {
    const [first, second, empty] = [await folderWith(1), scratchFolder(), scratchFolder()];
    const within = (folder: string) => join(folder, dirname(prefix));
    const latestIn = async (folder: string) =>
      (await tl.readCheckpoint(within(folder))).get('w')!.array();
    await tl.saveCheckpoint(join(within(first), 'ckpt'), { w: tl.variable(1) });
    await tl.saveCheckpoint(join(second, prefix), { w: tl.variable(2) });
    using model = await tl.loadModel(first);
    for (const folder of [second, empty]) await model.save(folder);
    expect([await latestIn(second), await latestIn(empty)]).toEqual([2, 1]);
    expect(await versionsAt(second)).toBe('1111');
  },
);

describe('a model that is saved over itself', () => {
  /** With a fingerprint, which makes the save go through the stage. */
  async function usersFolder() {
    const folder = await folderWith(1);
    for (const name of ['fingerprint.pb', 'keras_metadata.pb'])
      writeFileSync(join(folder, name), name);
    symlinkSync(writeFiles(new Map([['train.csv', bytesOf('1,2')]])), join(folder, 'data'));
    symlinkSync('notes.txt', join(folder, 'README'));
    return folder;
  }

  test('leaves the files beside it untouched, by whatever path', async () => {
    const [folder, alias] = [await usersFolder(), join(scratchFolder(), 'alias')];
    symlinkSync(folder, alias);
    const names = ['notes.txt', 'README', 'data/train.csv', 'assets/deep/.version'];
    const inodes = () => names.map((name) => lstatSync(join(folder, name)).ino);
    const before = inodes();
    await (await tl.loadModel(folder)).save(alias);
    expect(inodes()).toEqual(before);
    expect(readdirSync(folder).filter((name) => name.endsWith('.pb'))).toEqual([
      'keras_metadata.pb',
      'saved_model.pb',
    ]);
  });

  test('and stopped, keeps what is written beside it afterwards', async () => {
    for (let count = 0, metFault = true; metFault; count++) {
      const folder = await usersFolder();
      using model = await tl.loadModel(folder);
      ({ metFault } = await saveWithFault('death', count, () => model.save(folder)));
      writeFileSync(join(folder, 'notes.txt'), '2');
      expect(await versionsAt(folder)).toBe('1112');
      await model.save(folder);
      expect(await versionsForTensorFlow(folder)).toBe('1112');
      expect(existsSync(join(folder, 'keras_metadata.pb'))).toBe(true);
    }
  });
});

describe('links', () => {
  /** As a Hugging Face cache is laid out. */
  function linkedCopy(files: ReadonlyMap<string, Uint8Array>) {
    const [blobs, folder] = [scratchFolder(), scratchFolder()];
    [...files].forEach(([name, bytes], index) => {
      writeFileSync(join(blobs, `${index}`), bytes);
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      symlinkSync(join(blobs, `${index}`), join(folder, name));
    });
    return { blobs, folder };
  }

  test('to files and folders are saved as what they lead to', async () => {
    const { folder } = linkedCopy(await (await modelOf(1)).save());
    const extra = writeFiles(new Map([['warmup', bytesOf('requests')]]));
    symlinkSync(extra, join(folder, 'assets.extra'));
    symlinkSync(folder, join(extra, 'back'));
    for (const [name, target] of Object.entries({ up: '..', loop: 'loop', dangling: 'nothing' }))
      symlinkSync(target, join(folder, name));
    const files = await (await tl.loadModel(folder)).save();
    expect(textOf(files.get('assets.extra/warmup'))).toBe('requests');
    files.delete('assets.extra/warmup');
    expect(files).toEqual(await (await modelOf(1)).save());
  });

  test('are replaced by a save, which leaves their targets alone', async () => {
    const { blobs, folder } = linkedCopy(await (await modelOf(1)).save());
    const before = filesIn(blobs);
    await (await modelOf(2)).save(folder);
    expect(await versionsAt(folder)).toBe('2222');
    expect(filesIn(blobs)).toEqual(before);
  });

  test("are found as a folder's only graph or checkpoint", async () => {
    const graph = tl.freeze(await modelOf(1));
    const frozen = await tl.loadModel(linkedCopy(new Map([['frozen.pb', graph]])).folder);
    expect(Object.values(frozen.run())[0].array()).toEqual([1, 1]);
    const files = filesIn(savedFixture('tensorflow/dtypes'));
    files.delete('checkpoint');
    expect(await tl.listCheckpoint(linkedCopy(files).folder)).toHaveLength(17);
  });
});

test.each(['gs://bucket/x', 's3://bucket/x/', 'gs:/bucket/x', new URL('hdfs://cluster/x')])(
  '%s is not taken for a local path',
  async (location) => {
    const refused = invalid('Use a local path');
    await expect(tl.saveCheckpoint(location, tl.variable(1))).rejects.toThrow(refused);
    await expect(tl.restoreCheckpoint(location, tl.variable(1))).rejects.toThrow(refused);
    await expect((await modelOf(1)).save(location)).rejects.toThrow(refused);
    await expect(tl.loadModel(location)).rejects.toThrow(refused);
    expect(readdirSync('.').filter((name) => name.endsWith(':'))).toEqual([]);
  },
);
