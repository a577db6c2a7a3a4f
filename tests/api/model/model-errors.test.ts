// What loadModel and model.run say when something is wrong.

import { createHash } from 'node:crypto';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { bytesOf, serveFiles, writeFiles, type Files } from '../support/model-server.js';
import { filesOf } from '../support/models.js';
import { tfjsDense } from '../support/tfjs-models.js';
import { skipWaits } from '../support/waits.js';

beforeAll(() => tl.init());

const latin1 = (text: string) => Buffer.from(text, 'latin1');
const rejection = (source: tl.FileSource) => expect(tl.loadModel(source)).rejects;

const PAGE = bytesOf('\n<!DOCTYPE html>\n<html><body>Sign in</body></html>');
const POINTER = bytesOf(
  'version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n',
);

function replaced(files: Files, name: string, from: string, to: string) {
  const text = Buffer.from(files.get(name)!).toString('latin1');
  return new Map(files).set(name, latin1(text.replaceAll(from, to)));
}

describe('a file of another kind is named, with the next step', () => {
  test.each([
    ['model.onnx', latin1('\x08\x08\x12\x07pytorch\x3a\x02\x12\0'), /ONNX.*onnx2tf/],
    ['model.pb', POINTER, /Git LFS pointer.*git lfs pull/],
    ['model.pb', PAGE, /HTML page.*raw file/],
    ['model.pbtxt', Buffer.from('\ufeffnode {}', 'utf16le'), /UTF-16.*UTF-8/],
    ['model.pb', new Uint8Array(), /empty/],
    ['variables.index', filesOf('linear').get('variables/variables.index')!, /checkpoint.*folder/],
  ])('%s, case %#', async (name, bytes, message) => {
    const path = join(writeFiles(new Map([[name, bytes]])), name);
    await rejection(path).toEqual(invalid(message));
    await rejection(path).toEqual(invalid(path));
    await rejection(bytes).toEqual(invalid(message));
  });

  test.each([...filesOf('sentence_encoder').keys()])('a stand-in for %s', async (name) => {
    const files = filesOf('sentence_encoder');
    await rejection(files.set(name, POINTER)).toEqual(invalid(`${name}' is a Git LFS pointer`));
    const { url } = await serveFiles(files.set(name, PAGE));
    await rejection(url).toEqual(refusal('NOT_FOUND', `${encodeURI(name)} is an HTML page`));
  });
});

describe('a file that is no model is called that', () => {
  const FORMATS = /not a model.*opens a SavedModel.*\.tflite.*archive of one/;
  const noise = (seed: number) =>
    createHash('shake256', { outputLength: 999 }).update(`${seed}`).digest();

  test.each([
    ['cat.jpg', '\xff\xd8\xff\xe0\0\x10JFIF\0', 'but a JPEG picture'],
    ['paper.pdf', '%PDF-1.4\n1 0 obj\n', 'but a PDF document'],
    ['notes.txt', 'node is a runtime\n', 'but text'],
    ['table.csv', 'a,b\n1,2\n', 'but text'],
    ['compose.yml', 'version: 3\n', 'but text'],
    ['page.html', '<!doctype html><p>Hello', 'an HTML page'],
    ['model.json', '{"name": "x"}', 'but other JSON'],
    ['labels.json', '["cat", "dog"]', 'but other JSON'],
    ['label.json', '{"class_name": "cat"}', 'but other JSON'],
    ['label_map.pbtxt', 'item { id: 1 }', 'line 1, column 1'],
  ])('%s', async (name, text, detail) => {
    const files = new Map([[name, latin1(text)]]);
    for (const source of [files, join(writeFiles(files), name)]) {
      await rejection(source).toEqual(invalid(FORMATS));
      await rejection(source).toEqual(invalid(detail));
      await rejection(source).toEqual(invalid(name));
    }
  });

  test('noise, whatever its first byte', async () => {
    for (let first = 0; first < 256; first++)
      await rejection(noise(first).fill(first, 0, 1)).toEqual(invalid(FORMATS));
  });

  test.each([
    ['a text graph with a mistake', bytesOf('nod { name: "x" op: "NoOp" }'), 'line 1, column 1'],
    ['a cut-off graph', filesOf('v1_frozen_speller').get('frozen.pb')!.subarray(0, 999), 'cut off'],
    ['a cut-off SavedModel', filesOf('linear').get('saved_model.pb')!.subarray(0, 999), 'cut off'],
    ['a cut-off model.json', tfjsDense().get('model.json')!.subarray(0, 40), 'Cannot parse JSON'],
  ])('but not %s', async (_, bytes, message) => {
    await rejection(bytes).toEqual(invalid(message));
    await rejection(bytes).not.toEqual(invalid('not a model'));
  });
});

describe('a syntax error gives its line and column', () => {
  test.each(['\n', '\r\n'])('in a text graph with %j', async (end) => {
    const text = ['# A graph', 'node {', '  name: "x"', '  op = "Const"', '}'].join(end);
    await rejection(bytesOf(text)).toEqual(invalid(/line 4, column 6/));
  });

  test.each([
    ['{\n "a": 1\n "b": 2}', 'line 3, column 2'],
    ['{\r\n "a": [1,\r\n', 'line 3, column 1'],
    ['{\n "a": NaN}', 'line 2, column 7'],
    ['{\n "a": [1, 2,]}', 'line 2, column 13'],
    ['{\n // JSON has no comments\n}', 'line 2, column 2'],
  ])('in the model.json %j', async (text, place) => {
    await rejection(bytesOf(text)).toEqual(invalid(place));
  });
});

describe.each([
  ['a SavedModel', filesOf('linear'), 'saved_model.pb'],
  ['a TensorFlow.js model', tfjsDense(), 'model.json'],
])('%s names the file', (_, whole, main) => {
  const others = [...whole.keys()].filter((name) => name !== main);

  test.each(others)('%s, if it is missing', async (name) => {
    const files = new Map(whole);
    files.delete(name);
    await rejection(writeFiles(files)).toEqual(refusal('NOT_FOUND', name));
    await rejection((await serveFiles(files)).url).toEqual(refusal('NOT_FOUND', encodeURI(name)));
  });

  test.each(others)('%s, if it is cut off', async (name) => {
    const files = new Map(whole).set(name, whole.get(name)!.subarray(0, -1));
    await rejection(writeFiles(files)).toEqual(refusal('DATA_LOSS', name));
  });

  test(`${main}, wherever it is cut off`, async () => {
    const bytes = whole.get(main)!;
    for (let length = 1; length < bytes.length; length += 1 + (length >> 2)) {
      await rejection(new Map(whole).set(main, bytes.subarray(0, length))).toMatchObject({
        name: 'OpError',
        message: expect.stringContaining(main),
      });
    }
  });

  test('whose download breaks off', async () => {
    skipWaits();
    const { url } = await serveFiles(whole, 'model', (name, response) => {
      if (name !== others[0]) return false;
      response.writeHead(200, { 'Content-Length': 99 }).write('x', () => response.destroy());
      return true;
    });
    await rejection(url).toEqual(refusal('UNAVAILABLE', encodeURI(others[0])));
  });
});

describe('files that are wrong', () => {
  test('a frozen graph that is cut off', async () => {
    const files = filesOf('v1_frozen_speller');
    files.set('frozen.pb', files.get('frozen.pb')!.subarray(0, 1001));
    await rejection(files).toMatchObject({ message: expect.stringMatching(/frozen\.pb.*cut off/) });
  });

  test('a changed weight fails its checksum', async () => {
    const files = filesOf('sentence_encoder');
    files.get('variables/variables.data-00000-of-00001')![5] ^= 1;
    await rejection(files).toEqual(refusal('DATA_LOSS', /checksum/));
  });

  test.each([
    ['x\t4\n\ny\t1\n', 'Line 2 of "assets/ids.tsv" is empty'],
    ['x\t4\ny\n', 'Line 2 of "assets/ids.tsv" has no column 1'],
    ['x\tfour\n', '"four" on line 1 of "assets/ids.tsv" is not a valid int64'],
  ])('the vocabulary %j', async (text, message) => {
    const files = filesOf('v1_partitioned_embedding').set('assets/ids.tsv', bytesOf(text));
    await rejection(files).toEqual(invalid(message));
  });

  test('a folder with several models lists them', async () => {
    const folder = writeFiles(
      new Map([
        ['1/saved_model.pb', PAGE],
        ['2/saved_model.pb', PAGE],
      ]),
    );
    await rejection(folder).toEqual(
      refusal('NOT_FOUND', /several models.*: 1\/saved_model.pb, 2\/saved_model.pb/),
    );
    await rejection(join(folder, 'absent')).toEqual(refusal('NOT_FOUND', 'absent'));
  });

  test("a server's refusal gives the status, and not the query", async () => {
    const { url } = await serveFiles(new Map(), 'model', (_, response) =>
      response.writeHead(401).end(),
    );
    await rejection(`${url}/model.json?token=abc`).toEqual(
      refusal('PERMISSION_DENIED', /401 for http:[^?]*model\.json$/),
    );
  });
});

describe("a model's names stay inside its folder", () => {
  const LEAVING = ['../outside', 'a/../../out', '/outside', '..\\outside', 'C:outside'];
  const ASSET = 'word list.txt';
  const withAsset = (name: string) =>
    replaced(filesOf('sentence_encoder'), 'saved_model.pb', ASSET, name.padEnd(ASSET.length, '_'));
  const withShard = (name: string) =>
    replaced(tfjsDense(), 'model.json', '"shard 1.bin"', JSON.stringify(name));

  test.each(LEAVING)('%s is refused', async (name) => {
    await rejection(writeFiles(withShard(name))).toEqual(invalid('not inside its folder'));
    await rejection(writeFiles(withAsset(name))).toEqual(invalid('not inside its folder'));
  });

  test('nothing that looks like a URL leads elsewhere', async () => {
    const other = await serveFiles(tfjsDense(), 'other');
    const absolute = `${other.url}/shard 1.bin`;
    const names = [
      absolute,
      absolute.slice('http:'.length),
      '%2e%2e/outside',
      '.\t./outside',
      '?a#b',
    ];
    for (const name of names) {
      const { url, requests } = await serveFiles(withShard(name));
      await rejection(`${url}/model.json`).toBeInstanceOf(tl.OpError);
      expect(requests.filter(({ pathname }) => !pathname.startsWith('/model/'))).toEqual([]);
    }
    expect(other.requests).toEqual([]);
  });

  test('an op reads assets and no other file', async () => {
    const files = filesOf('v1_partitioned_embedding');
    const folder = writeFiles(files);
    using model = await tl.loadModel(folder);
    const read = (filename: string) => {
      const { name } = model.graph.asDefault(() => tl.rawOps.ReadFile({ filename }));
      return model.run({}, { outputs: name })[name].array();
    };
    expect(read('assets/ids.tsv')).toBe('x\t4\ny\t1\n');
    expect(() => read(join(folder, 'saved_model.pbtxt'))).toThrow(refusal('NOT_FOUND', 'assets'));
  });
});

describe('unsupported ops', () => {
  const graph = bytesOf(`
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "fine" op: "Neg" input: "x" }
    node { name: "tokens" op: "SentencepieceOp" input: "x" }
    node { name: "more/tokens" op: "SentencepieceOp" input: "tokens" }
    node { name: "fact" op: "Fact" input: "^more/tokens" }
    node { name: "queue" op: "NoSuchQueue" }`);

  test('are listed all at once, with their nodes', async () => {
    using model = await tl.loadModel(graph);
    const run = () => model.run({ x: 1 }, { outputs: ['fine', 'fact'] });
    for (const part of ["Fact (node 'fact')", "SentencepieceOp (nodes 'tokens', 'more/tokens')"]) {
      expect(run).toThrow(refusal('UNIMPLEMENTED', part));
    }
    expect(run).not.toThrow('NoSuchQueue');
  });

  test('are no obstacle to outputs that do not need them', async () => {
    using model = await tl.loadModel(graph);
    expect(model.run({ x: 1 }, { outputs: 'fine' }).fine.array()).toBe(-1);
  });

  test('in init_all_tables stop only the runs that use its table', async () => {
    using model = await tl.loadModel(
      bytesOf(`
        node { name: "table" op: "HashTableV2"
          attr { key: "key_dtype" value { type: DT_STRING } }
          attr { key: "value_dtype" value { type: DT_INT64 } } }
        node { name: "file" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
          attr { key: "value" value { tensor { dtype: DT_STRING string_val: "words.txt" } } } }
        node { name: "fill" op: "InitializeTableFromTextFileV2" input: ["table", "file"]
          attr { key: "key_index" value { i: -2 } } attr { key: "value_index" value { i: -1 } } }
        node { name: "init_all_tables" op: "NoOp" input: "^fill" }
        node { name: "size" op: "LookupTableSizeV2" input: "table" }`),
    );
    expect(model.run({}, { outputs: 'file' }).file.array()).toBe('words.txt');
    expect(() => model.run({}, { outputs: 'size' })).toThrow(refusal('NOT_FOUND', 'words.txt'));
  });
});

describe('a wrong call', () => {
  const distance = { signature: 'distance' };
  test.each([
    [{ x: [[1, 2, 3]] }, {}, /'x' must be float32 of shape \(None, 2\), but is .* \(1, 3\)/],
    [{ x: 'text' }, {}, /'x'.*float32/],
    [{ input: [[1, 2]] }, {}, /no input or tensor named 'input'; its inputs are 'x'/],
    [{}, distance, /needs a value for '[pq]' \(float32.*, '[pq]' \(float32/],
    [[[1, 2]], distance, /2 inputs.*\{ p, q \}/],
    [{ x: [[1, 2]] }, { outputs: 'z' }, /its outputs are 'y'/],
    [{ x: [[1, 2]] }, { output: 'y' }, /no option 'output'/],
  ])('%j with %j says what was expected', async (inputs, options, message) => {
    using model = await tl.loadModel(filesOf('linear'));
    expect(() => model.run(inputs, options)).toThrow(invalid(message));
    await expect(model.runAsync(inputs, options)).rejects.toEqual(invalid(message));
  });

  test('names both dtypes, or the signatures that there are', async () => {
    using model = await tl.loadModel(filesOf('linear'));
    expect(() => model.run({ x: tl.constant([[1, 2]]) })).toThrow(invalid(/float32.*but is int32/));
    expect(() => model.run({}, { signature: 'predict' })).toThrow(
      refusal('NOT_FOUND', "it has 'distance', 'serving_default'"),
    );
  });
});
