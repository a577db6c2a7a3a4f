// The models that the explorer offers.

import type { Feed } from './feeds.js';

export interface Source {
  name: string;
  /** A URL, or files by their paths. Without either, the worker builds the model. */
  from?: string | Map<string, File>;
  /** Values to start from, by input. A model that has them is run at once. */
  feeds?: Record<string, Partial<Feed>>;
}

const collatzFeeds = { 'start:0': { fill: 'json', json: '27' } } as const;

export const SAMPLES: readonly Source[] = [
  { name: 'Image and text encoder, untrained', feeds: { 'captions:0': { fill: 'random' } } },
  {
    name: 'Recurrent SavedModel',
    from: 'samples/recurrent/',
    feeds: { ids: { fill: 'json', json: '[1, 4, 2]' } },
  },
  {
    name: 'Embedding classifier',
    from: 'samples/embedding_classifier.pb',
    feeds: { 'ids:0': { fill: 'json', json: '[2, 0, 5]' } },
  },
  { name: 'Collatz loops, TensorFlow 2', from: 'samples/collatz_v2.pb', feeds: collatzFeeds },
  { name: 'Collatz loops, TensorFlow 1', from: 'samples/collatz_v1.pb', feeds: collatzFeeds },
];
