// Models in zip, tar and gzip files.

import { File } from 'node:buffer';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

import { zipSync } from 'fflate';
import { packTar } from 'modern-tar';
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { littered, renamed, SAMPLES, texts, together, under } from '../support/layouts.js';
import { serveFiles, writeFiles, type Files } from '../support/model-server.js';

beforeAll(() => tl.init());

const { savedModel, frozen, graphModel, keras, kerasFolder, tflite } = SAMPLES;

const zip = (files: Files, level: 0 | 1 = 1) => zipSync(Object.fromEntries(files), { level });
const tar = (files: Files) =>
  packTar([...files].map(([name, body]) => ({ header: { name, size: body.length }, body })));
const tgz = async (files: Files) => gzipSync(await tar(files));
const only = (name: string, bytes: Uint8Array) => new Map([[name, bytes]]);
const rejection = (bytes: Uint8Array) => expect(tl.loadModel(only('m.bin', bytes))).rejects;

const README = texts({ 'README.md': '# A model' });

describe.each(Object.entries(SAMPLES))('%s', (_, { files, expectFrom }) => {
  const folders = texts({ 'a/': '', 'a/b c/': '' });
  test.each<[string, () => Uint8Array | Promise<Uint8Array>]>([
    ['zipped', () => zip(files)],
    ['stored', () => zip(files, 0)],
    ['zipped by macOS', () => zip(together(folders, littered(under('a/b c/', files))))],
    [
      'zipped by PowerShell',
      () => zip(renamed(under('a/', files), (name) => name.replaceAll('/', '\\'))),
    ],
    ['zipped beside a README', () => zip(together(README, under('a/', files)))],
    ['in a tar', () => tar(littered(under(`${'long '.repeat(30)}/`, files)))],
    ['in a tar.gz', () => tgz(under('./', files))],
    ['in a zipped tar.gz', async () => zip(together(README, only('m.tgz', await tgz(files))))],
  ])('%s', async (_, pack) => expectFrom(await pack()));
});

test.each(['MODEL.ZIP', 'model.keras', 'download'])('from any source, named %s', async (name) => {
  const bytes = zip(under('m/', savedModel.files));
  const files = only(name, bytes);
  const [folder, { url }] = [writeFiles(files), await serveFiles(files)];
  const blobs = [new Blob([bytes]), new File([bytes], name), [new File([bytes], name)]];
  for (const source of [
    files,
    littered(together(README, files)),
    folder,
    join(folder, name),
    `${url}/${name}`,
    ...blobs,
  ])
    await savedModel.expectFrom(source as tl.FileSource);
});

test('a zip that starts as a .keras file does, and is none', async () => {
  const metadata = texts({ 'metadata.json': '{"labels": []}' });
  await graphModel.expectFrom(zip(together(metadata, graphModel.files)));
  await keras.expectFrom(zip(together(metadata, keras.files), 0));
});

test("a zip that starts with a pickle, and is not PyTorch's", () =>
  savedModel.expectFrom(zip(together(texts({ 'metadata.pkl': '' }), savedModel.files))));

test('a tar in which a file of the model is a hard link', async () => {
  const entries = [...savedModel.files].flatMap(([name, body], index) => [
    { header: { name: `blobs/${index}`, size: body.length }, body },
    { header: { name, size: 0, type: 'link' as const, linkname: `blobs/${index}` } },
  ]);
  await savedModel.expectFrom(await packTar(entries));
});

type Links = Record<string, string>;

function zipWithLinks(files: Files, links: Links): Uint8Array {
  const marked = [...texts(links)].map(([name, path]) => [
    name,
    [path, { os: 3, attrs: 0o120777 << 16 }],
  ]);
  return zipSync(Object.fromEntries([...files, ...marked]));
}

const tarWithLinks = (files: Files, links: Links) =>
  packTar([
    ...Object.entries(links).map(([name, linkname]) => ({
      header: { name, size: 0, type: 'symlink' as const, linkname },
    })),
    ...[...files].map(([name, body]) => ({ header: { name, size: body.length }, body })),
  ]);

describe.each([
  ['zip', zipWithLinks],
  ['tar', tarWithLinks],
])('symbolic links in a %s', (_, pack) => {
  const asset = [...savedModel.files.keys()].find((name) => name.startsWith('assets/'))!;
  const withAssetAt = (name: string) =>
    renamed(savedModel.files, (each) => (each === asset ? name : each));

  test('are followed, as in a cache that keeps files by their hashes', async () => {
    const names = [...savedModel.files.keys()];
    const links = names.map((name, index) => [
      `snapshots/main/${name}`,
      `${'../'.repeat(name.split('/').length + 1)}blobs/${index}`,
    ]);
    const blobs = renamed(savedModel.files, (name) => `blobs/${names.indexOf(name)}`);
    await savedModel.expectFrom(await pack(blobs, Object.fromEntries(links)));
  });

  test('are followed through one another', async () =>
    savedModel.expectFrom(await pack(withAssetAt('words'), { [asset]: '../new', new: './words' })));

  test.each(['/words', '../../words', 'absent', asset.slice('assets/'.length)])(
    'that lead to %s are missing files',
    async (target) =>
      rejection(await pack(withAssetAt('words'), { [asset]: target })).toEqual(
        refusal('NOT_FOUND', `'${asset}'`),
      ),
  );

  test('make no second model', async () => {
    await savedModel.expectFrom(await pack(under('3/', savedModel.files), { latest: '3' }));
    await tflite.expectFrom(await pack(tflite.files, { 'latest.tflite': 'net.tflite' }));
    await frozen.expectFrom(await pack(under('1/', frozen.files), { 'latest.pb': '1/frozen.pb' }));
  });

  test("may stand for a SavedModel's folders", async () => {
    const links = ['saved_model.pb', 'variables', 'assets'].map((name) => [name, `1/${name}`]);
    await savedModel.expectFrom(
      await pack(under('1/', savedModel.files), Object.fromEntries(links)),
    );
  });
});

test('names in UTF-8 that the zip does not mark as such', async () => {
  const bytes = Buffer.from(zip(texts({ 'modèle.txt': 'x' })));
  bytes.writeUInt16LE(0, bytes.lastIndexOf('PK\x01\x02') + 8);
  await rejection(bytes).toEqual(invalid('only modèle.txt'));
});

describe('a gzip file', () => {
  test.each([frozen, tflite, keras])('of one file, case %#', ({ files, expectFrom }) =>
    expectFrom(gzipSync([...files.values()][0])),
  );

  test('in several members, or padded with zeros', async () => {
    const bytes = await tar(savedModel.files);
    const parts = [bytes.subarray(0, 999), new Uint8Array(), bytes.subarray(999)];
    await savedModel.expectFrom(Buffer.concat(parts.map((part) => gzipSync(part))));
    await savedModel.expectFrom(Buffer.concat([gzipSync(bytes), Buffer.alloc(9999)]));
  });
});

test("saving keeps a model's assets, and nothing from around it", async () => {
  const extra = texts({ 'assets.extra/notes.txt': 'notes' });
  const files = together(README, under('m/', together(savedModel.files, extra)));
  using model = await tl.loadModel(zip(littered(files)));
  const saved = await model.save();
  expect(new Set(saved.keys())).toEqual(new Set([...savedModel.files.keys(), ...extra.keys()]));
  await savedModel.expectFrom(saved);
});

describe.each([
  ['zip', async (files: Files) => zip(files)],
  ['tar', tar],
  ['tar.gz', tgz],
])('a %s is refused', (_, pack) => {
  test('wherever it is cut off', async () => {
    const bytes = await pack(savedModel.files);
    for (let missing = 1; missing < bytes.length - 300; missing += 1 + (missing >> 2))
      await rejection(bytes.subarray(0, -missing)).toEqual(
        refusal('DATA_LOSS', /^'m.bin': .*cut off/),
      );
  });

  test('with several models', async () => {
    const files = together(tflite.files, frozen.files, under('a/', kerasFolder.files));
    await rejection(await pack(files)).toEqual(
      invalid("several models in 'm.bin': a/config.json, frozen.pb, net.tflite."),
    );
  });

  test('with no model', async () =>
    rejection(await pack(littered(texts({ 'a/b.csv': '1,2', 'c.json': '{}' })))).toEqual(
      invalid("'m.bin' is an archive that holds no model, only a/b.csv, c.json"),
    ));

  test('with a file of the model missing', async () => {
    const files = new Map(under('m/', graphModel.files));
    files.delete('m/shard 1.bin');
    await rejection(await pack(files)).toEqual(refusal('NOT_FOUND', "'m/shard 1.bin' in 'm.bin'"));
  });

  test.each(['../a', 'a/../../b', '..\\a', 'C:\\a'])('with a member named %s', async (name) =>
    rejection(await pack(together(frozen.files, texts({ [name]: 'x' })))).toEqual(
      invalid('not inside it'),
    ),
  );
});

describe('is refused', () => {
  test('an empty zip', () => rejection(zip(new Map())).toEqual(invalid('holds no model')));

  test('a zip that is cut off after a zip inside it', () =>
    rejection(zip(keras.files, 0).subarray(0, -30)).toEqual(refusal('DATA_LOSS', 'cut off')));

  test('a tar that is cut off between two members', async () =>
    rejection((await tar(frozen.files)).subarray(0, -1024)).toEqual(
      refusal('DATA_LOSS', 'cut off'),
    ));

  test('a changed byte', async () => {
    const stored = [zip(tflite.files, 0), gzipSync(await tar(tflite.files), { level: 0 })];
    for (const bytes of stored) {
      bytes[bytes.length >> 1] ^= 1;
      await rejection(bytes).toEqual(refusal('DATA_LOSS', /damaged.*checksum/));
    }
  });

  test('a gzip header without end', () =>
    rejection(Buffer.alloc(2 ** 26, 'a').fill(Uint8Array.of(0x1f, 0x8b, 8, 8), 0, 4)).toEqual(
      refusal('DATA_LOSS', 'damaged'),
    ));

  test('a bomb, alone or inside another archive', async () => {
    const bomb = Buffer.concat(Array(300).fill(gzipSync(Buffer.alloc(2 ** 20))));
    for (const bytes of [bomb, zip(only('a.gz', bomb))])
      await rejection(bytes).toEqual(refusal('RESOURCE_EXHAUSTED', 'limit of 268435456'));
  });

  test('a fifth layer', async () => {
    const wrap = (layers: number): Uint8Array =>
      zip(layers > 1 ? only('a.zip', wrap(layers - 1)) : frozen.files);
    await frozen.expectFrom(wrap(4));
    await rejection(wrap(5)).toEqual(refusal('RESOURCE_EXHAUSTED', 'limit of 4 layers'));
  });
});
