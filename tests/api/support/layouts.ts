// A model of each format with its check, and ways to lay its files out.

import * as tl from 'tensorloom';
import { expect } from 'vitest';

import { expectAnswersOf, kerasFiles, membersOf } from './keras-files.js';
import { bytesOf, type Files } from './model-server.js';
import { expectAnswers, filesOf } from './models.js';
import { tfjsDense } from './tfjs-models.js';
import * as tflite from './tflite-cases.js';

export interface Sample {
  readonly files: Files;
  /** Loads `source`, and expects the recorded answers. */
  expectFrom(source: tl.FileSource): Promise<void>;
}

const sample = (files: Files, check: (model: tl.Model) => unknown): Sample => ({
  files,
  async expectFrom(source) {
    using model = await tl.loadModel(source);
    await check(model);
  },
});

const recorded = (name: string) => sample(filesOf(name), (model) => expectAnswers(model, name));
const keras = (name: string, files = kerasFiles(name)) =>
  sample(files, (model) => expectAnswersOf(name, model));

function tfliteSample(): Sample {
  const [recording] = tflite.casesOf('converted');
  const [run] = recording.runs;
  return sample(new Map([['net.tflite', tflite.fileOf(recording.name)]]), (model) => {
    const results = model.run(tflite.feedsOf(model, run));
    return tflite.expectAnswers(Object.values(results), run, recording);
  });
}

export const SAMPLES = {
  savedModel: recorded('sentence_encoder'),
  textSavedModel: recorded('v1_partitioned_embedding'),
  frozen: recorded('v1_frozen_speller'),
  graphModel: sample(tfjsDense(), (model) =>
    expect(model.run([[1, 2]]).y.array()).toEqual([[0, 6]]),
  ),
  layersModel: keras('perceptron (keras2_tfjs)'),
  keras: keras('perceptron (keras3)'),
  kerasFolder: keras('vocabulary (keras3)', membersOf('vocabulary (keras3)')),
  h5: keras('perceptron (keras2_h5)'),
  tflite: tfliteSample(),
};

export const renamed = (files: Files, rename: (name: string) => string): Files =>
  new Map([...files].map(([name, bytes]) => [rename(name), bytes]));

export const under = (top: string, files: Files) => renamed(files, (name) => top + name);

export const together = (...all: Files[]): Files => new Map(all.flatMap((files) => [...files]));

export const texts = (byName: Record<string, string>): Files =>
  new Map(Object.entries(byName).map(([name, text]) => [name, bytesOf(text)]));

/** With what macOS and Windows leave beside them. */
export function littered(files: Files): Files {
  const doubles = [...files.keys()].map((name) => name.replace(/[^/]*$/, '._$&'));
  const names = [
    ...doubles.flatMap((name) => [`__MACOSX/${name}`, name]),
    '.DS_Store',
    'Thumbs.db',
    'desktop.ini',
  ];
  return together(new Map(names.map((name) => [name, Uint8Array.of(0, 5, 22, 7)])), files);
}
