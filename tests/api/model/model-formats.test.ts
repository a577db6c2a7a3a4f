// What each format's files hold, and what a loaded model shows of them.

import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { fixtureText } from '../support/fixtures.js';
import { bytesOf } from '../support/model-server.js';
import { expectAnswers, filesOf } from '../support/models.js';
import { constant, joinBytes, placeholder, tfjsDense, tfjsFiles } from '../support/tfjs-models.js';

beforeAll(() => tl.init());

const textOf = (bytes?: Uint8Array) => new TextDecoder().decode(bytes);

/** As an editor on Windows might leave it. */
const edited = (text: string) => bytesOf(`\ufeff${text.replaceAll('\n', '\r\n')}`);

describe('a SavedModel', () => {
  test('shows its signatures and variables', async () => {
    using model = await tl.loadModel(filesOf('linear'));
    expect(Object.keys(model.signatures)).toEqual(['distance', 'serving_default']);
    expect(model.signatures.serving_default).toMatchObject({
      inputs: { x: { name: 'serving_default_x:0', dtype: 'float32', shape: [null, 2] } },
      outputs: { y: { dtype: 'float32', shape: [null, 3] } },
    });
    const labels = model.variables.map(({ name, trainable }) => [name, trainable]);
    expect(Object.fromEntries(labels)).toEqual({ w: true, b: false });
    model.variables.find(({ name }) => name === 'b')!.assign([10, 20, 30]);
    expect(model.run([[1, 0]]).y.array()).toEqual([[10, 21, 32]]);
  });

  test('chooses a graph by its tags', async () => {
    const files = filesOf('v1_partitioned_embedding');
    using serving = await tl.loadModel(files, { tags: 'serve' });
    expect(Object.keys(serving.signatures.serving_default.outputs)).toEqual(['rows']);
    using training = await tl.loadModel(files, { tags: ['gpu', 'train'] });
    expect(training.signatures.serving_default.outputs).not.toHaveProperty('rows');
    await expect(tl.loadModel(files, { tags: ['train'] })).rejects.toEqual(
      refusal('NOT_FOUND', '["serve"], ["gpu","train"]'),
    );
  });

  test('shares no state with another load of the same files', async () => {
    using first = await tl.loadModel(filesOf('visit_counter'));
    using second = await tl.loadModel(filesOf('visit_counter'));
    await expectAnswers(first, 'visit_counter');
    await expectAnswers(second, 'visit_counter');
  });

  test('shares its tables, dense ones too, with a traced function that calls it', async () => {
    using model = await tl.loadModel(filesOf('visit_counter'));
    const traced = tl.trace((pages: tl.Tensor) => model.run(pages));
    const numbers = ({ counts, places }: Record<string, tl.Tensor>) => [
      ...counts.data(),
      ...places.data(),
    ];
    expect(numbers(traced(tl.tensor(['home', 'shop'])))).toEqual([6n, 1n, 1, 2, 0, 0]);
    expect(numbers(model.run(['home', 'shop']))).toEqual([7n, 2n, 2, 3, 1, 1]);
  });

  test('keeps its tables through saving', async () => {
    using model = await tl.loadModel(filesOf('visit_counter'));
    model.run(['home', 'shop']);
    using reloaded = await tl.loadModel(await model.save());
    const { counts, places } = reloaded.run(['home', 'shop']);
    expect([...counts.data(), ...places.data()]).toEqual([7n, 2n, 2, 3, 1, 1]);
  });

  test('takes Examples from encodeExample', async () => {
    using model = await tl.loadModel(filesOf('recommender'));
    const run = (features: object) => model.run([tl.io.encodeExample({ user: 'u', ...features })]);
    expect(run({}).scores.array()).toEqual(run({ age: 30 }).scores.array());
    expect(run({}).scores.array()).not.toEqual(run({ seen: ['Dune'] }).scores.array());
  });

  test('loads in text and with a vocabulary from Windows', async () => {
    const files = filesOf('v1_partitioned_embedding');
    files.set(
      'saved_model.pbtxt',
      edited(`# A comment\n${textOf(files.get('saved_model.pbtxt'))}`),
    );
    files.set('assets/ids.tsv', bytesOf('x\t4\r\ny\t1'));
    using model = await tl.loadModel(files);
    await expectAnswers(model, 'v1_partitioned_embedding');
  });

  test('frees everything, and then refuses to run', async () => {
    const before = tl.memory().numBytes;
    const model = await tl.loadModel(filesOf('sentence_encoder'));
    tl.dispose(await model.runAsync(['the cat']));
    model.dispose();
    expect(tl.memory().numBytes).toBeLessThanOrEqual(before);
    expect(() => model.run(['cat'])).toThrow(refusal('FAILED_PRECONDITION', 'disposed'));
  });
});

describe('a frozen graph', () => {
  test('gets a signature from its placeholders and results', async () => {
    using model = await tl.loadModel(filesOf('v1_frozen_speller'));
    const { inputs, outputs } = model.signatures.serving_default;
    expect([inputs, outputs].map(Object.keys)).toEqual([['frames:0'], ['text:0', 'logits:0']]);
  });

  test('loads from text with a byte-order mark, CRLF and comments', async () => {
    const text = fixtureText('graphs/embedding_classifier.pbtxt');
    using plain = await tl.loadModel(bytesOf(text));
    using commented = await tl.loadModel(edited(`# Modèle {\n${text.replace('{', '{ # }')}`));
    expect(String(commented.graph)).toBe(String(plain.graph));
  });

  test('can be fed and fetched in the middle', async () => {
    using graph = new tl.Graph();
    graph.asDefault(() => {
      const hidden = tl.square(tl.placeholder('float32', { name: 'x' }), { name: 'hidden' });
      tl.add(hidden, 1, { name: 'y' });
    });
    using model = await tl.loadModel(graph.toGraphDef());
    expect(model.run({ hidden: 4 }, { outputs: 'y' }).y.array()).toBe(5);
    expect(model.run({ 'x:0': 3 }, { outputs: ['hidden:0'] })['hidden:0'].array()).toBe(9);
  });
});

describe('a TensorFlow.js graph model', () => {
  test('has quantized weights that cross from shard to shard', async () => {
    using model = await tl.loadModel(tfjsDense());
    expect(model.run({ x: [[1, 0]] }).y.array()).toEqual([[4.5, 3]]);
  });

  test('loads with a byte-order mark and CRLF', async () => {
    const files = tfjsDense();
    using model = await tl.loadModel(
      files.set('model.json', edited(textOf(files.get('model.json')))),
    );
    expect(model.run({ x: [[1, 0]] }).y.array()).toEqual([[4.5, 3]]);
  });

  test('fills its tables with its modelInitializer', async () => {
    const [string, long] = [{ type: 'DT_STRING' }, { type: 'DT_INT64' }];
    const attr = { Tin: string, Tout: long };
    const json = {
      modelTopology: {
        node: [
          placeholder('words', 'DT_STRING'),
          placeholder('handle', 'DT_RESOURCE'),
          constant('absent', 'DT_INT64', []),
          { name: 'ids', op: 'LookupTableFindV2', input: ['handle', 'words', 'absent'], attr },
        ],
      },
      signature: {
        inputs: { words: { name: 'words:0' }, unknown: { name: 'handle:0', resourceId: 7 } },
        outputs: { ids: { name: 'ids:0' } },
      },
      modelInitializer: {
        node: [
          { name: 'table', op: 'HashTableV2', attr: { key_dtype: string, value_dtype: long } },
          constant('keys', 'DT_STRING', [2]),
          constant('values', 'DT_INT64', [2]),
          { name: 'fill', op: 'LookupTableImportV2', input: ['table', 'keys', 'values'], attr },
        ],
      },
      initializerSignature: { outputs: { table: { name: 'table:0', resourceId: 7 } } },
    };
    const weights = [
      { name: 'keys', shape: [2], dtype: 'string' },
      { name: 'values', shape: [2], dtype: 'int32' },
      { name: 'absent', shape: [], dtype: 'int32' },
    ];
    const keys = ['a', '猫'].map(bytesOf).flatMap((key) => [Uint32Array.of(key.length), key]);
    using model = await tl.loadModel(
      tfjsFiles(json, weights, joinBytes(...keys, Int32Array.of(5, 6, -1))),
    );
    expect(model.run(['猫', 'b', 'a']).ids.array()).toEqual([6n, -1n, 5n]);
  });
});
