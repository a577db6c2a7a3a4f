// Keras's code, its readers and its writer each reach only a program that uses them.
import { describe, expect, test } from 'vitest';

import { bundled, withEsbuild, withVite, withWebpack } from './support/bundlers.mjs';

// Text that only that part has.
const MARKS = {
  layers: 'batch_shape',
  zip: 'invalid zip data',
  reader: 'Incorrect file signature',
  writer: 'H5F_ACC_TRUNC',
};

const partsIn = (code) => Object.keys(MARKS).filter((part) => code.includes(MARKS[part]));

const PROGRAMS = {
  loading: `import * as tl from 'tensorloom'; globalThis.open = (url) => tl.loadModel(url);`,
  building: `import * as tl from 'tensorloom'; globalThis.result = tl.keras.sequential([tl.keras.layers.dense(1)]);`,
};

describe.each([withEsbuild, withVite, withWebpack].map((each) => [each.name, each]))(
  '%s',
  (_, bundle) => {
    test('loadModel alone starts with no Keras', async () => {
      const { code } = await bundled('loading', PROGRAMS.loading, bundle);
      expect(partsIn(code)).toEqual([]);
    });
    test('building', async () => {
      const { code } = await bundled('building', PROGRAMS.building, bundle);
      expect(partsIn(code)).toEqual(['layers']);
    });
  },
);
