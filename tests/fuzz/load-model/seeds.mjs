// The fixtures in every format that loadModel and readCheckpoint take.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';

import { encodeFolder, fixtureFolders, fixturePaths } from '../support/folders.mjs';
import { graphModelFiles } from '../../api/support/graph-model.mjs';
import { tfliteFiles } from '../../api/support/tflite-files.mjs';

// Larger ones take too long to load.
const MAX_BYTES = 65536;

const alone = (path) => [[basename(path), readFileSync(path)]];

export default () =>
  [
    ...fixtureFolders(/(?<!protos.)saved_model\.pb$|(?<!variables)\.index$/),
    graphModelFiles(),
    ...[...tfliteFiles().values()].map((bytes) => [['model.tflite', bytes]]),
    ...fixturePaths(/^graphs.*\.pb(txt)?$|frozen\.pb$|^protos.saved_model/).map(alone),
  ]
    .map(encodeFolder)
    .filter(({ length }) => length < MAX_BYTES);
