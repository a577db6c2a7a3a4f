// Layers that are made and adapted here answer as Keras's do. See make_keras_preprocessing.py.

import { gunzipSync } from 'node:zlib';

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { fixtureBytes } from '../support/fixtures.js';
import { decode, expectRecorded, type Recorded } from '../support/recorded.js';

interface Case {
  className: string;
  options: object;
  inputs: string | string[];
  training: boolean;
  adapt?: string;
  vocabulary?: string[];
  binBoundaries?: number[];
  output: Recorded;
}

const text = gunzipSync(fixtureBytes('keras-preprocessing.json.gz')).toString();
const { inputs, cases } = JSON.parse(text) as { inputs: Record<string, Recorded>; cases: Case[] };

const camelCase = (key: string) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const titleOf = (each: Case) =>
  `${each.className} ${JSON.stringify(each.options)} of ${each.inputs}`;

// These take images of any size.
const isResizable = ({ className }: Case) => /^(Resizing|CenterCrop|Random|Equal)/.test(className);

beforeAll(() => tl.init());

test.each(cases.map((each) => [titleOf(each), each] as const))('%s', async (_, each) => {
  const options = Object.entries(each.options).map(([key, value]) => [camelCase(key), value]);
  const layer = new (Reflect.get(tl.keras.layers, each.className))(Object.fromEntries(options));
  if (each.adapt) layer.adapt(decode(inputs[each.adapt]));
  if (each.vocabulary) expect(layer.getVocabulary().map(String)).toEqual(each.vocabulary);
  if (each.binBoundaries) expect(layer.binBoundaries).toEqual(each.binBoundaries);

  const xs = [each.inputs].flat().map((name) => decode(inputs[name]));
  const apply = (...given: tl.Tensor[]) => layer.apply(given, { training: each.training });
  await expectRecorded(apply(...xs), each.output, 'eagerly');

  const traced = async (isFree: (axis: number, rank: number) => boolean) => {
    const inputSignature = xs.map(({ dtype, shape }) => ({
      dtype,
      shape: shape!.map((size, axis) => (isFree(axis, shape!.length) ? null : size)),
    }));
    let shape: tl.Shape = null;
    const noted = (y: tl.Tensor) => ((shape = y.shape), y);
    using run = tl.trace((...given: tl.Tensor[]) => noted(apply(...given)), { inputSignature });
    await expectRecorded(run(...xs), each.output, `given ${JSON.stringify(inputSignature)}`);
    return shape as tl.Shape;
  };
  const shape = await traced((axis) => axis === 0);
  const hasAnyLength = each.className === 'TextVectorization' && shape!.at(-1) === null;
  if (!hasAnyLength) expect(shape!.slice(1)).toEqual(each.output.shape.slice(1));
  if (isResizable(each)) await traced((axis, rank) => axis < rank - 1);
  layer.dispose();
});
