// The files that scripts/tensorflow/make_keras_files.py records, and ways to change them.

import { gunzipSync } from 'node:zlib';

import { strFromU8, strToU8, unzipSync } from 'fflate';
import * as tl from 'tensorloom';

import { fixtureBytes } from './fixtures.js';
import { expectKerasAnswers, type KerasCase } from './keras-cases.js';

interface Recording extends Pick<KerasCase, 'name' | 'inputs' | 'outputs'> {
  /** A character for each byte. */
  files: Record<string, string>;
  layers: string[];
}

export const RECORDINGS: Recording[] = gunzipSync(fixtureBytes('keras-files.jsonl.gz'))
  .toString()
  .split('\n')
  .map((line) => JSON.parse(line));

export const recordingOf = (name: string) => RECORDINGS.find((each) => each.name === name)!;

export function kerasFiles(name: string): Map<string, Uint8Array> {
  const entries = Object.entries(recordingOf(name).files);
  return new Map(entries.map(([key, text]) => [key, new Uint8Array(Buffer.from(text, 'latin1'))]));
}

/** The only file of that recording. */
export const kerasFile = (name: string) => [...kerasFiles(name).values()][0];

/** The members of its `.keras` file. */
export const membersOf = (name: string) =>
  new Map<string, Uint8Array>(
    Object.entries(unzipSync(kerasFile(name))).filter(([key]) => !key.endsWith('/')),
  );

/** `files`, after `change` has edited the JSON in one of them. */
export function withJson(
  files: Map<string, Uint8Array>,
  name: string,
  change: (json: ReturnType<typeof JSON.parse>) => unknown,
) {
  const json = JSON.parse(strFromU8(files.get(name)!));
  change(json);
  return new Map(files).set(name, strToU8(JSON.stringify(json)));
}

export const expectAnswersOf = (name: string, model: tl.Model) =>
  expectKerasAnswers(model, recordingOf(name) as Recording & KerasCase);

/** What `source` holds must answer as that recording does. */
export async function expectToLoad(
  name: string,
  source: tl.FileSource,
  options?: tl.LoadModelOptions,
) {
  using model = await tl.loadModel(source, options);
  await expectAnswersOf(name, model);
}
