// Small file helpers shared by the scripts.
import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { root } from './paths.mjs';

/** Sorted paths, relative to the repository root, of the files under `folder` that match. */
export function listFiles(folder, pattern, { recursive = true } = {}) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { recursive })
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name))
    .sort();
}

export function hasText(path, text) {
  return existsSync(path) && readFileSync(path, 'utf8') === text;
}

/** Writes a file and its folder, leaving an equal file alone so that watchers stay still. */
export function writeBytes(path, bytes) {
  if (existsSync(path) && readFileSync(path).equals(bytes)) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes);
}

export function writeText(path, text) {
  writeBytes(path, Buffer.from(text));
}
