// The files that scripts/tensorflow/make_tflite_cases.py records, by the names of their cases.
import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

const FOLDER = new URL('../../fixtures/tflite/', import.meta.url);

/** @type {Map<string, Uint8Array> | undefined} */
let files;

export function tfliteFiles() {
  return (files ??= new Map(
    readdirSync(FOLDER)
      .flatMap((family) =>
        String(gunzipSync(readFileSync(new URL(family, FOLDER))))
          .trim()
          .split('\n'),
      )
      .map((line) => JSON.parse(line))
      .map(({ name, file }) => [name, new Uint8Array(Buffer.from(file, 'latin1'))]),
  ));
}
