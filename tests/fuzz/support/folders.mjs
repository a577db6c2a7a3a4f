// The fixtures that hold models and checkpoints, as inputs in the form of folder.h.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { root } from '../../../scripts/lib/paths.mjs';

const FIXTURES = join(root, 'tests', 'fixtures');

function namesIn(folder) {
  const isFile = (name) => statSync(join(folder, name)).isFile();
  return readdirSync(folder, { recursive: true }).filter(isFile).sort();
}

/** Whether libFuzzer takes an input whole. */
export const isSmall = (input) => input.length <= 32768;

export function fixturePaths(pattern) {
  const names = namesIn(FIXTURES).filter((name) => pattern.test(name));
  return names.map((name) => join(FIXTURES, name));
}

/** The files beside and below each fixture whose name matches. */
export function fixtureFolders(pattern) {
  return fixturePaths(pattern)
    .map(dirname)
    .map((folder) =>
      namesIn(folder)
        .filter((name) => !/^(fingerprint\.pb|calls\.json)$/.test(name))
        .map((name) => [name, readFileSync(join(folder, name))]),
    );
}

export function encodeFolder(files) {
  const parts = [...files].flat().map((part) => Buffer.from(part));
  return Buffer.concat(
    parts.flatMap((part) => [Buffer.from(Uint32Array.of(part.length).buffer), part]),
  );
}

export function decodeFolder(input) {
  const files = new Map();
  let rest = Buffer.from(input);
  const take = () => {
    const part = rest.subarray(4, 4 + rest.readUInt32LE());
    rest = rest.subarray(4 + part.length);
    return part;
  };
  while (rest.length > 0) files.set(String(take()), take());
  return files;
}
