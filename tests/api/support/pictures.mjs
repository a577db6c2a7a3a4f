// Reads the pictures that scripts/tensorflow/make_image_cases.py wrote.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

const packed = readFileSync(new URL('../../fixtures/images/cases.json.gz', import.meta.url));

/** By file name: its `bytes` in base 64, and `calls`, each an op, arguments and TensorFlow's answer. */
export const PICTURES = JSON.parse(String(gunzipSync(packed)));

export const picture = (name) => Buffer.from(PICTURES[name].bytes, 'base64');
