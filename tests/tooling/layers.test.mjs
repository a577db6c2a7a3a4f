// The check that keeps src/ in layers.
import { expect, test } from 'vitest';

import { layerViolations } from '../../scripts/check/layers.mjs';

test('accepts its own layer, earlier layers, schemas and system headers', () => {
  const text = ['"graph/a.h"', '"base/b.h"', '"proto/graph.pb.h"', '<vector>']
    .map((header) => `#include ${header}`)
    .join('\n');
  expect(layerViolations('src/graph/a.cc', text)).toEqual([]);
});

test.each([
  ['"ops/math/a.h"', 'cannot include ops/math/a.h: graph/ comes before ops/'],
  ['"base/../ops/a.h"', 'cannot include base/../ops/a.h: give its path from src/'],
  ['"a.h"', 'cannot include a.h: give its path from src/'],
  [
    '<emscripten/val.h>',
    'cannot include emscripten/val.h: JavaScript bindings belong in bindings/',
  ],
])('refuses %s', (header, message) => {
  expect(layerViolations('src/graph/a.cc', `\n#include ${header}`)).toEqual([
    `src/graph/a.cc:2: ${message}`,
  ]);
});

test('refuses a folder that is not a layer', () => {
  expect(layerViolations('src/misc/a.cc', '')[0]).toContain('not in one of the layers');
});
