// Keras files that are incomplete, damaged or hostile.

import type { ServerResponse } from 'node:http';

import { zipSync } from 'fflate';
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { kerasFile, kerasFiles, membersOf, withJson } from '../support/keras-files.js';
import { bytesOf, serveFiles } from '../support/model-server.js';

beforeAll(() => tl.init());

const [KERAS, H5, TFJS] = ['keras3', 'keras2_h5', 'keras2_tfjs'].map(
  (each) => `perceptron (${each})`,
);
const rejection = (source: tl.FileSource) => expect(tl.loadModel(source)).rejects;
const without = (files: Map<string, Uint8Array>, name: string) =>
  new Map([...files].filter(([key]) => key !== name));
const withConfig = (change: Parameters<typeof withJson>[2]) =>
  withJson(membersOf(KERAS), 'config.json', ({ config }) => change(config));

describe('the cause is named', () => {
  test.each(['keras3_weights', 'keras2_weights'])('%s', (writer) =>
    rejection(kerasFiles(`perceptron (${writer})`)).toEqual(invalid(/only weights.*model\.save/)),
  );

  test('a subclassed model', () =>
    rejection(kerasFiles('subclassed (keras3)')).toEqual(
      refusal('UNIMPLEMENTED', /subclassed model.*'Regressor'.*export/),
    ));

  test('a configuration with no weights', async () => {
    const files = without(membersOf(KERAS), 'model.weights.h5');
    for (const source of [files.get('config.json')!, files, zipSync(Object.fromEntries(files))]) {
      await rejection(source).toEqual(
        refusal('NOT_FOUND', 'no weights: model.weights.h5 is missing'),
      );
    }
    const json = withJson(kerasFiles(TFJS), 'model.json', (model) => delete model.weightsManifest);
    await rejection(json).toEqual(refusal('NOT_FOUND', 'no weightsManifest'));
  });

  test('weights with no configuration', async () => {
    const archive = zipSync(Object.fromEntries(without(membersOf(KERAS), 'config.json')));
    await rejection(archive).toEqual(invalid('has no config.json'));
    const json = withJson(kerasFiles(TFJS), 'model.json', (model) => (model.modelTopology = null));
    await rejection(json).toEqual(invalid('only weights'));
    await rejection(bytesOf('[{"paths": []}]')).toEqual(invalid("a list of weights' shards"));
  });

  test('a missing shard', async () => {
    const name = 'model_00001.weights.h5';
    const files = without(kerasFiles('perceptron (sharded)'), name);
    await rejection(files).toEqual(refusal('NOT_FOUND', `The shard '${name}'`));
    await rejection(`${(await serveFiles(files)).url}/config.json`).toEqual(
      refusal('NOT_FOUND', name),
    );
    await rejection(without(kerasFiles(TFJS), 'weights.bin')).toEqual(
      refusal('NOT_FOUND', 'weights.bin'),
    );
  });

  test('a missing vocabulary', () => {
    const files = without(
      membersOf('vocabulary (keras3)'),
      'assets/layers/string_lookup/vocabulary.txt',
    );
    return rejection(files).toMatchObject({
      name: 'OpError',
      message: expect.stringContaining('vocabulary'),
    });
  });

  test('a server that refuses the weights', async () => {
    const refuse = (name: string, response: ServerResponse) =>
      name.endsWith('.h5') && response.writeHead(403).end();
    const { url } = await serveFiles(membersOf(KERAS), 'model', refuse);
    await rejection(url).toEqual(refusal('PERMISSION_DENIED', 'model.weights.h5'));
  });

  test('a shard outside the folder', () => {
    const escape = (list: { weight_map: object }) => (list.weight_map = { a: '../secret.h5' });
    const files = withJson(kerasFiles('perceptron (sharded)'), 'model.weights.json', escape);
    return rejection(files).toEqual(invalid('not inside its folder'));
  });

  test.each([KERAS, H5])('%s, wherever it is cut off', async (name) => {
    const [[key, bytes]] = kerasFiles(name);
    for (let missing = 1; missing < bytes.length; missing += 1 + (missing >> 2)) {
      await rejection(new Map([[key, bytes.subarray(0, -missing)]])).toEqual(
        refusal('DATA_LOSS', 'cut off'),
      );
    }
    await rejection(new Map([[key, bytes.subarray(0, 20)]])).toEqual(
      refusal('DATA_LOSS', 'cut off'),
    );
    await rejection(new Map([[key, bytes.subarray(1)]])).toEqual(
      invalid('named like a Keras file'),
    );
  });

  test('a changed byte in an archive', () => {
    const bytes = kerasFile(KERAS);
    bytes[bytes.length >> 1] ^= 1;
    return rejection(bytes).toEqual(refusal('DATA_LOSS', "'model.weights.h5' is damaged"));
  });

  test('weights and layers that do not match', async () => {
    await rejection(withConfig(({ layers }) => layers.pop())).toEqual(
      invalid("no layer takes: 'layers/dense_3/vars/0', 'layers/dense_3/vars/1'"),
    );
    await rejection(withConfig(({ layers }) => (layers[4].config.use_bias = false))).toEqual(
      invalid("no layer takes: 'layers/dense_3/vars/1'"),
    );
    await rejection(withConfig(({ layers }) => (layers[4].config.units = 5))).toEqual(
      invalid("'dense_3/kernel' has the shape (3, 5), but the file has (3, 2)"),
    );
    const json = withJson(kerasFiles(TFJS), 'model.json', ({ modelTopology }) =>
      modelTopology.model_config.config.layers.pop(),
    );
    await rejection(json).toEqual(invalid("no layer takes: 'dense_3/kernel', 'dense_3/bias'"));
  });

  test('a setting that is not supported', () =>
    rejection(withConfig(({ layers }) => (layers[1].config.sharpness = 2))).toEqual(
      invalid("'dense' (Dense) has sharpness = 2"),
    ));

  test('a syntax error', () =>
    rejection(membersOf(KERAS).set('config.json', bytesOf('{"class_name": NaN,\n x}'))).toEqual(
      invalid('line 2, column 2'),
    ));
});

describe('nothing large is allocated for', () => {
  const directoryEntry = (archive: Uint8Array) => {
    const bytes = Buffer.from(archive.buffer);
    return bytes.subarray(bytes.lastIndexOf('PK\x01\x02', undefined, 'latin1'));
  };
  const withLargeMember = (bytes: Uint8Array) =>
    zipSync({ ...Object.fromEntries(membersOf(KERAS)), 'model.weights.h5': bytes }, { level: 1 });

  test('an archive that declares too much', async () => {
    const archive = withLargeMember(
      Uint8Array.from({ length: 400_000 }, (_, i) => Math.sin(i) * 1e6),
    );
    directoryEntry(archive).writeUInt32LE(300 * 2 ** 20, 24);
    await rejection(archive).toEqual(refusal('RESOURCE_EXHAUSTED', 'above the limit of 268435456'));
  });

  test.each([10, 100_000])(
    'an archive that holds more than the %i bytes it declares',
    async (size) => {
      const archive = withLargeMember(new Uint8Array(2 ** 22));
      directoryEntry(archive).writeUInt32LE(size, 24);
      await rejection(archive).toEqual(refusal('DATA_LOSS', "'model.weights.h5' is damaged"));
    },
  );

  test('a layer larger than the file', async () => {
    const files = withConfig(({ layers }) => (layers[1].config.units = 2e8));
    await rejection(files).toEqual(invalid('(3, 200000000) is more than the file has values for'));
    expect(tl.memory().peakBytes).toBeLessThan(2 ** 26);
  });
});

test.each([
  ['a group that holds itself', 'SNOD', 16, () => 96],
  ['a tree that holds itself', 'TREE', 32, (at: number) => at],
])('%s comes to an end', async (_, signature, offset, address) => {
  const members = membersOf(KERAS);
  const bytes = Buffer.from(members.get('model.weights.h5')!);
  const at = bytes.indexOf(signature);
  bytes.writeUInt32LE(address(at), at + offset);
  await rejection(members.set('model.weights.h5', bytes)).toMatchObject({ name: 'OpError' });
});

describe('a mutant loads or is refused, and leaves nothing behind', () => {
  const ROUNDS = Number(process.env.KERAS_MUTANTS ?? 25);
  let state = 1;
  const below = (limit: number) => (state = (state * 48271) % 0x7fffffff) % limit;
  const pick = <T>(items: readonly T[]) => items[below(items.length)];

  async function tryEach(mutate: () => Map<string, Uint8Array>) {
    const { numBytes } = tl.memory();
    let numRefused = 0;
    for (let round = 0; round < ROUNDS; round++) {
      try {
        using model = await tl.loadModel(mutate());
        expect(model.signatures).toHaveProperty('serving_default');
      } catch (error) {
        expect(error).toBeInstanceOf(tl.OpError);
        numRefused++;
      }
      expect(tl.memory().numBytes).toBeLessThanOrEqual(numBytes);
    }
    expect(numRefused).toBeGreaterThan(0);
  }

  test.each([
    KERAS,
    H5,
    'perceptron (latest_hdf5)',
    'perceptron (old_h5py)',
    'convolutional (compressed)',
  ])('in the bytes of %s', (name) =>
    tryEach(() => {
      const [[key, bytes]] = kerasFiles(name);
      for (let left = 1 + below(4); left > 0;) {
        // Most of HDF5 is zeros that nothing reads.
        const at = below(bytes.length - 4);
        if (bytes[at] === 0) continue;
        bytes[at + below(4)] = pick([0, 1, 0x7f, 0xff, below(256)]);
        left--;
      }
      return new Map([[key, bytes]]);
    }),
  );

  const ODD_VALUES = [null, true, -1, 0, 1.5, 1e9, '', 'x', '__proto__', [], [[]], [1e9, 1e9], {}];
  const placesIn = (holder: Record<string, unknown>): [Record<string, unknown>, string][] =>
    Object.entries(holder).flatMap(([key, item]) => [
      [holder, key] as const,
      ...(item && typeof item === 'object' ? placesIn(item as typeof holder) : []),
    ]) as never;

  test.each([
    ['tangled (keras3)', 'config.json', membersOf],
    ['shared_by_models (keras2)', 'config.json', membersOf],
    ['partly_frozen (keras2_tfjs)', 'model.json', kerasFiles],
    ['recurrent (keras3_tfjs)', 'model.json', kerasFiles],
  ])('in the JSON of %s', (name, main, filesOf) =>
    tryEach(() =>
      withJson(filesOf(name), main, (json) => {
        const places = placesIn(json);
        const [[holder, key], [other, otherKey]] = [pick(places), pick(places)];
        holder[key] = below(3) ? pick(ODD_VALUES) : structuredClone(other[otherKey]);
      }),
    ),
  );
});
