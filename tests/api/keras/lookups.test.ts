// Vocabularies: where they come from, and what becomes of them in files and graphs.

import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import * as tl from 'tensorloom';
import { beforeAll, describe, expect, test } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { configIn, loadKeras } from '../support/keras-saving.js';

const { input, layers, sequential } = tl.keras;
const ASSET = 'assets/layers/string_lookup/vocabulary.txt';

beforeAll(() => tl.init());

const modelOf = (layer: tl.keras.Layer, dtype: tl.DType = 'string') =>
  sequential([input({ shape: [], dtype }), layer]);
const answer = (model: tl.Model, x: tl.Operand) => {
  const [name] = Object.keys(model.signatures.serving_default.inputs);
  return tl.tidy(() => Object.values(model.run({ [name]: x }))[0].array());
};

async function fileOf(layer: tl.keras.Layer, dtype?: tl.DType): Promise<Uint8Array> {
  using model = modelOf(layer, dtype);
  return await saved(model);
}

const saved = (model: tl.keras.KerasModel) => model.save({ format: 'keras' });

function adapted(tokens: tl.Operand, options = {}) {
  const layer = layers.stringLookup(options);
  layer.adapt(tokens);
  return layer;
}

/** With other members. One that is `undefined` is left out. */
function edited(file: Uint8Array, members: Record<string, string | Uint8Array | undefined>) {
  const all = Object.entries({ ...unzipSync(file), ...members }).filter(
    ([, each]) => each !== undefined,
  );
  return zipSync(
    Object.fromEntries(
      all.map(([name, each]) => [name, typeof each === 'string' ? strToU8(each) : each!]),
    ),
  );
}

describe('adapt', () => {
  test('takes batches from any iterable, and waits for those of an async one', async () => {
    const batches = [['b a'], ['c a', 'a c']];
    const [first, second] = [layers.textVectorization(), layers.textVectorization()];
    first.adapt(batches.values());
    await second.adapt(
      (async function* () {
        yield* batches;
      })(),
    );
    for (const layer of [first, second])
      expect(layer.getVocabulary()).toEqual(['', '[UNK]', 'a', 'c', 'b']);
    expect(first.getVocabulary({ includeSpecialTokens: false })).toEqual(['a', 'c', 'b']);
  });

  test('pools the statistics of batches', () => {
    const layer = layers.normalization();
    layer.adapt(
      [
        [[1, 1e6]],
        [
          [2, 1e6 + 3],
          [6, 1e6 + 3],
        ],
      ].values(),
    );
    expect(layer.getWeights().map((each) => each.array())).toEqual([
      [3, 1e6 + 2],
      [Math.fround(14 / 3), 2],
      0n,
    ]);
  });

  test('reaches a model and a trace that have run', () => {
    const layer = layers.textVectorization({ outputSequenceLength: 2 });
    using model = modelOf(layer);
    using traced = tl.trace((x: tl.Tensor) => layer.apply(x));
    expect(() => answer(model, ['a b'])).toThrow(invalid(/has no vocabulary\. Call adapt/));
    for (const [data, expected] of [
      ['a a b', [2n, 3n]],
      ['a b b', [3n, 2n]],
    ] as const) {
      layer.adapt([data]);
      expect(answer(model, ['a b'])).toEqual([expected]);
      expect(traced(tl.tensor(['a b'])).array()).toEqual([expected]);
    }
  });

  test('refuses what it cannot learn from, and keeps what it had', () => {
    const layer = adapted(['a'], { outputMode: 'count' });
    expect(layer.apply(['a', 'b', 'a']).array()).toEqual([1n, 2n]);
    expect(() => layer.adapt([])).toThrow(invalid('no data'));
    expect(() => layer.adapt(tl.tensor([1]))).toThrow(invalid('needs data of string'));
    expect(() => layer.adapt(['a', 'b'])).toThrow(refusal('FAILED_PRECONDITION', '2 columns'));
    expect(layer.getVocabulary()).toEqual(['[UNK]', 'a']);
    const given = layers.stringLookup({ vocabulary: ['a'] });
    expect(() => given.adapt(['b'])).toThrow(refusal('FAILED_PRECONDITION', 'given a vocabulary'));
  });
});

test.each([
  [{ vocabulary: ['a', 'b', 'a'] }, 'has "a" twice'],
  [{ vocabulary: ['a', ''], maskToken: '' }, 'has the mask token ""'],
  [{ vocabulary: ['a', 'b'], maxTokens: 2 }, 'but maxTokens is 2'],
  [{ vocabulary: ['a'], outputMode: 'tf_idf' }, 'idfWeights must be 1 numbers'],
  [{ vocabulary: 'package.json' }, 'A vocabulary must be an array'],
  [{ vocabulary: [1] }, 'A token must be a string'],
  [{ numOovIndices: 2 ** 40 }, 'numOovIndices must be at most'],
  [{ outputMode: 'hot' }, 'outputMode must be one of'],
])('StringLookup refuses %j', (options, message) => {
  expect(() => layers.stringLookup(options as never)).toThrow(invalid(message));
});

test('an unknown token is an error where it has no index', () => {
  using model = modelOf(layers.stringLookup({ vocabulary: ['a'], numOovIndices: 0 }));
  expect(() => answer(model, ['a', 'zebra'])).toThrow(invalid(/lacks.*zebra/));
});

test('ragged outputs are refused by name', () => {
  expect(() => layers.textVectorization({ ragged: true as never })).toThrow(
    refusal('UNIMPLEMENTED', 'with ragged'),
  );
});

describe('a .keras file', () => {
  const HARD = [
    ['a\r', 'b'],
    ['\n', 'a\r\nb', '\u0085'],
    ['', ' ', 'é', '\ufeffa'],
    [Uint8Array.of(0xff, 0), Uint8Array.of(0xfe)],
  ];

  test.each(HARD.map((each) => [each]))('keeps the tokens %j', async (tokens) => {
    const x = tl.tensor(tokens, { dtype: 'string' });
    using model = modelOf(adapted(x));
    using again = await loadKeras(await saved(model));
    expect(new Set(answer(model, x) as bigint[])).toEqual(
      new Set(tokens.map((_, i) => BigInt(i + 1))),
    );
    expect(answer(again, x)).toEqual(answer(model, x));
  });

  test('keeps all 64 bits of integers', async () => {
    const tokens = [2n ** 63n - 1n, -(2n ** 63n), 5];
    const learned = layers.integerLookup();
    learned.adapt([5n, 2n ** 63n - 1n, 2n ** 63n - 1n, -(2n ** 63n), -(2n ** 63n)]);
    for (const layer of [learned, layers.integerLookup({ vocabulary: tokens })]) {
      using model = await loadKeras(await fileOf(layer, 'int64'));
      expect((model.layers[0] as typeof layer).getVocabulary()).toEqual([-1, ...tokens]);
    }
  });

  test.each([
    ['line ends from Windows', '[UNK]\r\né\r\nb', ['é', 'b']],
    ['its code page', Buffer.from('[UNK]\r\né\r\nb', 'latin1'), ['é', 'b']],
    ['a byte order mark and a last line end', '\ufeff[UNK]\né\nb\n', ['é', 'b']],
    ['a token that ends in CR', '[UNK]\na\r\nb', ['a\r', 'b']],
    ['an empty last token', '[UNK]\na\n', ['a', '']],
    ['a line end as a token', '[UNK]\n\n\nb', ['\n', 'b']],
  ])('may have %s', async (_, contents, tokens) => {
    using model = await loadKeras(edited(await fileOf(adapted(['x', 'y'])), { [ASSET]: contents }));
    expect(answer(model, tokens)).toEqual([1n, 2n]);
  });

  test('is refused if its vocabulary is missing or cut short', async () => {
    const file = await fileOf(adapted(['x', 'y']));
    expect(strFromU8(unzipSync(file)[ASSET])).toBe('[UNK]\ny\nx');
    await expect(loadKeras(edited(file, { [ASSET]: undefined }))).rejects.toThrow(
      refusal('NOT_FOUND', 'Cannot read the vocabulary'),
    );
    await expect(loadKeras(edited(file, { [ASSET]: '[UNK]\ny' }))).rejects.toThrow(
      refusal('DATA_LOSS', '2 lines for 3 tokens'),
    );
  });

  test('may have the tokens in its settings as bytes', async () => {
    const file = await fileOf(layers.stringLookup({ vocabulary: ['a', 'é'] }));
    const stored = '{"class_name": "__bytes__", "config": {"value": "ü"}}';
    using model = await loadKeras(
      edited(file, { 'config.json': configIn(file).replace('"é"', stored) }),
    );
    expect(answer(model, ['ü', 'é'])).toEqual([2n, 0n]);
  });

  test('never has another file read', async () => {
    const file = await fileOf(adapted(['x', 'y']));
    const config = configIn(file).replace('"vocabulary": null', '"vocabulary": "package.json"');
    using model = await loadKeras(edited(file, { 'config.json': config }));
    expect(answer(model, ['x', '{'])).toEqual([2n, 0n]);
    await expect(
      loadKeras(edited(file, { 'config.json': config, [ASSET]: undefined })),
    ).rejects.toThrow(refusal('NOT_FOUND', 'never read'));
  });

  test('takes its own way to standardize from customObjects', async () => {
    const file = await fileOf(layers.textVectorization({ vocabulary: ['A'] }));
    const stored = '{"class_name": "function", "config": "Custom>shout"}';
    const custom = edited(file, {
      'config.json': configIn(file).replace('"lower_and_strip_punctuation"', stored),
    });
    await expect(loadKeras(custom)).rejects.toThrow(refusal('UNIMPLEMENTED', "'Custom>shout'"));
    using model = await loadKeras(custom, {
      customObjects: { shout: (x: tl.Tensor) => tl.strings.upper(x) },
    });
    expect(answer(model, ['a b'])).toEqual([[2n, 1n]]);
  });
});

describe('tables', () => {
  function twoTables() {
    const text = layers.textVectorization({ vocabulary: ['a', 'b'] });
    const back = layers.stringLookup({ vocabulary: ['X', 'Y'], maskToken: '', invert: true });
    return sequential([input({ shape: [], dtype: 'string', name: 'text' }), text, back]);
  }
  const expected = [
    ['Y', '[UNK]'],
    ['X', ''],
  ];

  test('go into a SavedModel and a frozen graph', async () => {
    const model = twoTables();
    const [files, graphDef] = [await model.save(), tl.freeze(model)];
    model.dispose();
    for (const source of [files, graphDef]) {
      using copy = await tl.loadModel(source);
      expect(answer(copy, ['b c', 'a'])).toEqual(expected);
    }
  });

  test('are freed with their layers', () => {
    const vocabulary = Array.from({ length: 5000 }, (_, index) => `token ${index}`);
    const use = () => {
      const layer = layers.stringLookup({ vocabulary: ['a'] });
      using model = modelOf(layer);
      layer.setVocabulary(vocabulary);
      expect(answer(model, ['token 7'])).toEqual([8n]);
      return tl.memory({ heap: true });
    };
    const [, before, , after] = [use(), use(), use(), use()];
    expect(after.numTensors).toBeLessThanOrEqual(before.numTensors);
    expect(after.heapBytes! - before.heapBytes!).toBeLessThan(20_000);
  });
});
