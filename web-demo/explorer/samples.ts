// The models that the explorer offers.

import type { Feed } from './inputs/feed.js';
import type { Labels } from './values/labels.js';

export interface Source {
  name: string;
  /** A URL, or files by their paths. Without either, the worker builds the model. */
  from?: string | Map<string, File>;
  /** What a program beside the visitor's files would load. */
  path?: string;
  /** The paths of those among the files that are named like models. */
  candidates?: string[];
  /** Values to start from, by input. A model that has them is run at once. */
  feeds?: Record<string, Partial<Feed>>;
  labels?: Labels;
  hint?: string;
  credit?: string;
}

const typed = (values: string) => ({ fill: 'values', values }) as const;

const THREE =
  'M92 72C120 40 196 48 184 96C178 120 150 132 126 134C200 128 214 204 156 224C130 232 102 226 86 208';

export const SAMPLES: readonly Source[] = [
  {
    name: 'Handwritten digits, Keras',
    from: 'samples/digits.keras',
    feeds: {
      picture: {
        fill: 'drawing',
        strokes: [THREE],
        picture: { size: '', fit: 'crop', method: 'area', scaling: '0 to 255', isInverted: false },
      },
    },
    labels: { source: 'digits', names: [...'0123456789'] },
    hint: 'Draw a digit, or give a picture of one.',
    credit:
      'Tensorloom trained this model on MNIST, by Yann LeCun, Corinna Cortes and Christopher J. C. ' +
      'Burges (CC BY-SA 3.0).',
  },
  { name: 'Image and text encoder, untrained', feeds: { 'captions:0': { fill: 'random' } } },
  { name: 'Recurrent SavedModel', from: 'samples/recurrent/', feeds: { ids: typed('[1, 4, 2]') } },
  {
    name: 'Embedding classifier',
    from: 'samples/embedding_classifier.pb',
    feeds: { 'ids:0': typed('[2, 0, 5]') },
  },
  ...[2, 1].map((version) => ({
    name: `Collatz loops, TensorFlow ${version}`,
    from: `samples/collatz_v${version}.pb`,
    feeds: { 'start:0': typed('27') },
  })),
];
