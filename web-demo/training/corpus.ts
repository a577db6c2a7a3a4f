// A text as word numbers, and the pairs of nearby words to learn from.

import { formatCount } from '../shared/format.js';
import { normalise, splitWords } from './words.js';

export interface Corpus {
  /** The words that get a vector, the commonest first. */
  words: string[];
  counts: number[];
  /** The text, less the words that get none. */
  sequence: number[];
  /** How often each word of the text occurs, however rare. */
  tally: ReadonlyMap<string, number>;
  /** How often a word must occur to get a vector. */
  minCount: number;
}

// So many of the commonest words get a vector, however rare they are.
const ASSURED_WORDS = 100;
const MAX_WORDS = 20_000;
// A word must occur once for each this many words of text, though never more than MAX_MIN_COUNT times.
const TOKENS_PER_COUNT = 10_000;
const MAX_MIN_COUNT = 5;
// Words more frequent than this are skipped some of the time.
const COMMON_FREQUENCY = 3e-4;
const WINDOW = 5;

export function readCorpus(text: string): Corpus {
  const tokens = splitWords(text);
  const tally = new Map<string, number>();
  for (const token of tokens) tally.set(token, (tally.get(token) ?? 0) + 1);
  if (tally.size < 2) {
    throw new Error(`The text needs at least 2 different words, but has ${tally.size}.`);
  }
  const ranked = [...tally].sort(([, a], [, b]) => b - a);
  const [, assuredCount] = ranked[Math.min(ASSURED_WORDS, ranked.length) - 1];
  const minCount = Math.min(
    MAX_MIN_COUNT,
    Math.ceil(tokens.length / TOKENS_PER_COUNT),
    assuredCount,
  );
  const common = ranked.filter(([, count]) => count >= minCount).slice(0, MAX_WORDS);
  const ids = new Map(common.map(([word], id) => [word, id]));
  return {
    words: [...ids.keys()],
    counts: common.map(([, count]) => count),
    sequence: tokens.flatMap((token) => ids.get(token) ?? []),
    tally,
    minCount,
  };
}

/** The word that was typed, spelt as the corpus spells it, with its row or the reason it has none. */
export function findWord(
  { words, tally, minCount }: Corpus,
  typed: string,
): { word: string; row: number } | { word: string; reason: string } {
  const whole = normalise(typed).trim();
  // Out of its sentence, a Chinese or Thai word may be split differently.
  const parts = tally.has(whole) ? [whole] : splitWords(typed);
  if (parts.length === 0) return { word: whole, reason: 'Not a word.' };
  if (parts.length > 1) {
    return { word: whole, reason: `Read as ${parts.length} words: ${parts.join(', ')}. Try one.` };
  }
  const [word] = parts;
  const row = words.indexOf(word);
  if (row >= 0) return { word, row };
  const count = tally.get(word);
  if (!count) return { word, reason: 'Not a word of this text.' };
  const seen = count === 1 ? 'once' : `${formatCount(count)} times`;
  const reason =
    count < minCount
      ? `Seen only ${seen}. A word needs ${minCount} to get a vector.`
      : `Seen ${seen}. Only the ${formatCount(MAX_WORDS)} commonest words get a vector.`;
  return { word, reason };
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
