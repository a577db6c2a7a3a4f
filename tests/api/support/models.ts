// Runs the models that scripts/tensorflow/make_models.py exports.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

import type * as tl from 'tensorloom';

import { decode, expectRecorded, type Recorded } from './recorded.js';

export const MODELS = fileURLToPath(new URL('../../fixtures/models', import.meta.url));

export interface Call {
  options: tl.RunOptions;
  inputs: Record<string, Recorded>;
  outputs: Record<string, Recorded>;
}

/** `name` is a fixture's, or a path. */
const folderOf = (name: string) => (name.includes(sep) ? name : join(MODELS, name));

export function callsOf(name: string): Call[] {
  return JSON.parse(readFileSync(join(folderOf(name), 'calls.json'), 'utf8'));
}

/** A model's files, by their names in its folder. */
export function filesOf(name: string): Map<string, Uint8Array> {
  const folder = folderOf(name);
  return new Map(
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((file) => file !== 'calls.json' && statSync(join(folder, file)).isFile())
      .map((file) => [file, new Uint8Array(readFileSync(join(folder, file)))]),
  );
}

export async function expectCall(model: tl.Model, { options, inputs, outputs }: Call) {
  const feeds = new Map(Object.entries(inputs).map(([key, value]) => [key, decode(value)]));
  const results = model.run(feeds, options);
  for (const [key, recorded] of Object.entries(outputs)) {
    await expectRecorded(results[key], recorded, `${options.signature ?? ''} ${key}`);
  }
}

/** Makes the recorded calls in turn, and expects TensorFlow's answers. */
export async function expectAnswers(model: tl.Model, name: string) {
  for (const call of callsOf(name)) await expectCall(model, call);
}
