// Where a fuzzer's inputs come from, and where its findings go.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

import { root } from '../lib/paths.mjs';

export const fuzzDir = join(root, 'tests', 'fuzz');

/** A folder in build/fuzz/NAME, which exists. */
export function workFolder(name, purpose) {
  const folder = join(root, 'build', 'fuzz', name, purpose);
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Names the file by its contents, as libFuzzer does, and returns its path. */
export function saveInput(folder, bytes) {
  const path = join(folder, createHash('sha1').update(bytes).digest('hex'));
  writeFileSync(path, bytes);
  return path;
}

/**
 * The folders of inputs to start from. The first is the corpus that grows from run to run, with the
 * seeds added to it; the other, if there is one, holds past findings.
 */
export async function prepareCorpus(name) {
  const corpus = workFolder(name, 'corpus');
  const seeds = join(fuzzDir, name, 'seeds.mjs');
  if (existsSync(seeds)) {
    const { default: makeSeeds } = await import(pathToFileURL(seeds).href);
    for (const bytes of await makeSeeds()) saveInput(corpus, bytes);
  }
  return [corpus, join(fuzzDir, name, 'findings')].filter(existsSync);
}
