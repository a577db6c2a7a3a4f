// A text as word numbers, and the pairs of nearby words to learn from.

import { formatCount } from '../shared/format.js';

export interface Corpus {
  /** The commonest first. */
  words: string[];
  counts: number[];
  sequence: number[];
}

const MIN_WORDS = 24;
const MAX_WORDS = 20_000;
// A word must occur once for each this many words of text, though never more than MAX_MIN_COUNT times.
const TOKENS_PER_COUNT = 10_000;
const MAX_MIN_COUNT = 5;
// Words more frequent than this are skipped some of the time.
const COMMON_FREQUENCY = 3e-4;
const WINDOW = 5;

export function readCorpus(text: string): Corpus {
  const tokens = text.toLowerCase().match(/[\p{L}\p{M}]{2,}/gu) ?? [];
  const tally = new Map<string, number>();
  for (const token of tokens) tally.set(token, (tally.get(token) ?? 0) + 1);
  const minCount = Math.min(MAX_MIN_COUNT, tokens.length / TOKENS_PER_COUNT);
  const common = [...tally]
    .filter(([, count]) => count >= minCount)
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_WORDS);
  if (common.length < MIN_WORDS) {
    throw new Error(
      `The text needs at least ${MIN_WORDS} different words, but has ${formatCount(common.length)}.`,
    );
  }
  const ids = new Map(common.map(([word], id) => [word, id]));
  return {
    words: [...ids.keys()],
    counts: common.map(([, count]) => count),
    sequence: tokens.flatMap((token) => ids.get(token) ?? []),
  };
}

const randomBelow = (limit: number) => Math.floor(Math.random() * limit);

/** Batches, without end, of words and of a word near each. */
export function* drawPairs(
  { sequence, counts }: Corpus,
  batchSize: number,
): Generator<[Int32Array, Int32Array], never> {
  const commonCount = Math.max(1, COMMON_FREQUENCY * sequence.length);
  const keepChances = counts.map((count) => Math.sqrt(commonCount / count));
  for (;;) {
    const kept = sequence.filter((id) => Math.random() < keepChances[id]);
    for (let drawn = 0; drawn < kept.length * WINDOW; drawn += batchSize) {
      const [words, contexts] = [new Int32Array(batchSize), new Int32Array(batchSize)];
      for (let i = 0; i < batchSize; i++) {
        const at = randomBelow(kept.length);
        const distance = 1 + randomBelow(1 + randomBelow(WINDOW));
        words[i] = kept[at];
        contexts[i] = kept.at((at + (i % 2 ? distance : -distance)) % kept.length)!;
      }
      yield [words, contexts];
    }
  }
}
