// How loadModel finds the model in a folder that holds more.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { kerasFile } from '../support/keras-files.js';
import { littered, renamed, SAMPLES, texts, together, under } from '../support/layouts.js';
import { writeFiles, type Files } from '../support/model-server.js';

beforeAll(() => tl.init());

const { savedModel, frozen, graphModel, layersModel, tflite } = SAMPLES;
const rejection = (source: tl.FileSource) => expect(tl.loadModel(source)).rejects;

const OTHERS = texts({
  'README.md': '# A model',
  'labels.txt': 'cat\ndog\n',
  'labels.json': '[{"class_name": "cat"}]',
  'package.json': '{"name": "model"}',
  'label_map.pbtxt': 'item { id: 1 }',
  'keras_metadata.pb': '\n\x06\x1a\x04root',
  'fingerprint.pb': '\x08\x01\x10\x02',
});

/** As much of a browser's directory handle as reading uses. */
function handleOf(files: Files, path = ''): unknown {
  const inside = [...files.keys()].filter((name) => name.startsWith(path));
  const names = new Set(inside.map((name) => name.slice(path.length).replace(/\/.*/, '/')));
  const requireName = (name: string) => {
    if (!names.has(name)) throw new DOMException(name, 'NotFoundError');
    return path + name;
  };
  return {
    name: path,
    getDirectoryHandle: async (name: string) => handleOf(files, requireName(`${name}/`)),
    async getFileHandle(name: string) {
      const bytes = new Uint8Array(files.get(requireName(name))!);
      return { getFile: async () => new Blob([bytes]) };
    },
    async *[Symbol.asyncIterator]() {
      for (const name of names)
        yield [name.replace('/', ''), { kind: name.endsWith('/') ? 'directory' : 'file' }];
    },
  };
}

describe.each(Object.entries(SAMPLES))('%s', (_, { files, expectFrom }) => {
  test.each<[string, Files]>([
    ['among litter', littered(files)],
    ['in a dropped folder, among litter', littered(under('dropped/', files))],
    ['beside other files', together(OTHERS, files)],
    ['in a subfolder', together(OTHERS, under('export/1/', together(OTHERS, files)))],
  ])('%s', async (_, layout) => {
    await expectFrom(layout);
    await expectFrom(writeFiles(layout));
    await expectFrom(handleOf(layout) as FileSystemDirectoryHandle);
  });
});

test.each(['web_model.json', 'MODEL.JSON', 'graph'])('a model.json named %s', async (name) => {
  const more = texts({ 'metadata.json': '{"labels": []}', 'config.json': '{"size": 224}' });
  for (const { files, expectFrom } of [graphModel, layersModel])
    await expectFrom(
      together(
        OTHERS,
        more,
        renamed(files, (each) => each.replace('model.json', name)),
      ),
    );
});

describe('a model.json that is no model', () => {
  const notes = texts({ 'model.json': '{"name": "pets", "labels": ["cat", "dog"]}' });

  test.each(Object.entries(SAMPLES))('does not hide a %s', async (_, { files, expectFrom }) => {
    await expectFrom(writeFiles(together(notes, under('export/', files))));
    if (!files.has('model.json')) await expectFrom(together(notes, files));
  });

  test("does not hide the whole model if it is Keras's description of that", () => {
    const described = SAMPLES.kerasFolder.files.get('config.json')!;
    return SAMPLES.h5.expectFrom(together(new Map([['model.json', described]]), SAMPLES.h5.files));
  });

  test('is called that where there is nothing else', () =>
    rejection(together(OTHERS, notes)).toEqual(invalid("'model.json': This is not a model")));
});

test("a Keras configuration that is named model.json, beside Keras's weights", () =>
  SAMPLES.kerasFolder.expectFrom(
    renamed(SAMPLES.kerasFolder.files, (name) => name.replace('config.json', 'model.json')),
  ));

test('a model.json that is cut off is not replaced by another model', () => {
  const cut = new Map([['model.json', graphModel.files.get('model.json')!.subarray(0, 9)]]);
  return rejection(together(cut, tflite.files)).toEqual(invalid("'model.json': Cannot parse JSON"));
});

test('copies of one file are one model', async () => {
  const again = (files: Files) => renamed(files, (name) => name.replace('.', ' (1).'));
  await frozen.expectFrom(writeFiles(together(frozen.files, again(frozen.files))));
  await tflite.expectFrom(together(under('a/', tflite.files), under('b/', tflite.files)));
});

test('SAVED_MODEL.PB', () =>
  savedModel.expectFrom(
    writeFiles(
      together(
        OTHERS,
        renamed(savedModel.files, (name) => name.replace('saved_model.pb', 'SAVED_MODEL.PB')),
      ),
    ),
  ));

test('a model directly in the folder comes before those below it', () =>
  tflite.expectFrom(together(tflite.files, under('old/', savedModel.files))));

test.each(['model.h5', 'model.keras', 'model.tflite', 'model.pb'])(
  'a broken %s is not replaced by another model',
  async (name) => {
    const broken = texts({ [name]: 'version 1 of a pointer to a large file' });
    await rejection(together(broken, under('old/', tflite.files))).toEqual(invalid(`'${name}'`));
  },
);

test('a .keras file that is named .h5 comes before a backup', () =>
  SAMPLES.keras.expectFrom(
    together(
      renamed(SAMPLES.keras.files, () => 'model.h5'),
      under('backup/', tflite.files),
    ),
  ));

test.each(['keras2_weights', 'keras3_weights'])(
  'a file of %s is no second model',
  async (writer) => {
    const weights = new Map([['best.h5', kerasFile(`perceptron (${writer})`)]]);
    await SAMPLES.h5.expectFrom(together(weights, SAMPLES.h5.files));
    await savedModel.expectFrom(together(weights, under('export/', savedModel.files)));
  },
);

test("a model in a subfolder does not take another folder's weights", async () => {
  const files = renamed(graphModel.files, (name) => (name === 'model.json' ? `a/${name}` : name));
  await rejection(files).toEqual(refusal('NOT_FOUND', "'a/shard 1.bin'"));
});

test('a model from a subfolder is saved without litter, or what lies around that', async () => {
  using model = await tl.loadModel(
    writeFiles(together(OTHERS, under('1/', littered(savedModel.files)))),
  );
  const saved = writeFiles(new Map());
  await model.save(saved);
  expect(readdirSync(saved).sort()).toEqual(['assets', 'saved_model.pb', 'variables']);
  await savedModel.expectFrom(saved);
});

test('litter is no second checkpoint', async () => {
  const checkpoint = renamed(savedModel.files, (name) => name.replace('variables/', ''));
  expect(await tl.listCheckpoint(writeFiles(littered(checkpoint)))).toEqual(
    await tl.listCheckpoint(savedModel.files),
  );
});

describe('is refused', () => {
  test('with several models', () =>
    rejection(together(under('a/', frozen.files), under('b/', graphModel.files))).toEqual(
      refusal('NOT_FOUND', 'several models in the given files: a/frozen.pb, b/model.json.'),
    ));

  test('with two that may differ only in their weights', async () => {
    for (const { files } of [savedModel, graphModel])
      await rejection(together(under('1/', files), under('2/', files))).toEqual(
        refusal('NOT_FOUND', 'several models'),
      );
    const retrained = Uint8Array.from(tflite.files.get('net.tflite')!);
    retrained[retrained.length >> 1] ^= 1;
    await rejection(together(tflite.files, new Map([['new.tflite', retrained]]))).toEqual(
      refusal('NOT_FOUND', 'several models'),
    );
  });

  test('with none', () =>
    rejection(littered(texts({ 'a.txt': 'a', 'b/c.json': '{}' }))).toEqual(
      refusal('NOT_FOUND', 'Found no model in the given files, only a.txt, b/.'),
    ));

  test("with only a file that is named like one, for that file's reason", async () => {
    const folder = writeFiles(together(OTHERS, texts({ 'b/net.tflite': 'x' })));
    await rejection(texts({ 'a.txt': 'a', 'b/net.tflite': 'x' })).toEqual(
      invalid('named like a TFLite'),
    );
    await rejection(join(folder, 'fingerprint.pb')).toEqual(invalid('part of a SavedModel'));
  });

  test('with too many folders', () => {
    const files = new Map(Array.from({ length: 2001 }, (_, i) => [`${i}/a`, Uint8Array.of(1)]));
    return rejection(files).toEqual(refusal('RESOURCE_EXHAUSTED', 'limit of 2000'));
  });
});
