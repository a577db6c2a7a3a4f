// TensorFlow opens the word vectors that the demo offers for download.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import * as tl from 'tensorloom';
import { expect, onTestFinished, test } from 'vitest';

import { drawPairs, readCorpus } from '../../web-demo/training/corpus.js';
import { WordVectors } from '../../web-demo/training/word-vectors.js';
import { decode, encode, Jobs, type EncodedTensors } from './support/tensorflow.js';

test("TensorFlow looks words up in the demo's SavedModel", async () => {
  await tl.init();
  const corpus = readCorpus(
    Array.from('abcdefghijklmnopqrstuvwxyz', (letter) => `é${letter}`).join(' '),
  );
  const vectors = new WordVectors(corpus);
  vectors.step('sparse', ...drawPairs(corpus, 32).next().value);
  const [[nearest]] = vectors.neighbours([corpus.words.indexOf('éa')]);

  const path = mkdtempSync(join(tmpdir(), 'tensorloom-vectors-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  for (const [name, bytes] of await vectors.save()) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), bytes);
  }
  const jobs = new Jobs();
  const feeds = { words: await encode(tl.tensor(['éa', nearest.word, 'unknown'])) };
  const answer = jobs.add<EncodedTensors>('run_as_object', {
    path,
    signature: 'serving_default',
    feeds,
  });
  jobs.run();

  const [word, neighbour, unknown] = decode(answer().vectors).array() as number[][];
  expect(word.reduce((sum, value, at) => sum + value * neighbour[at], 0)).toBeCloseTo(
    nearest.cosine,
    5,
  );
  expect(unknown.every((value) => value === 0)).toBe(true);
});
