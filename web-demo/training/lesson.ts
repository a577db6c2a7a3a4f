// The training of one model on one text, a short stretch at a time.

import { drawPairs, findWord, type Corpus } from './corpus.js';
import { WordVectors, type GradientKind, type Neighbour } from './word-vectors.js';

export interface Plan {
  /** By row. */
  words: string[];
  /** The words of the whole text, with those too rare for a row. */
  wordCount: { all: number; different: number };
  steps: number;
  /** Words whose neighbours are worth a look. */
  suggestions: string[];
}

export interface Progress {
  step: number;
  loss: number;
  stepsPerSecond: Record<GradientKind, number>;
  /** Those that the last step changed. */
  rows: number[];
}

export interface Column {
  word: string;
  nearest: Neighbour[];
  /** Why there are none. */
  reason?: string;
}

const BATCH = 128;
const PAIRS_PER_TOKEN = 25;
const MIN_STEPS = 1500;
// However fast the machine, the loss curve gets this many points.
const MIN_STRETCHES = 100;
const MILLISECONDS: Record<GradientKind, number> = { dense: 15, sparse: 85 };
const SAMPLE_WORDS = ['whale', 'three', 'captain', 'night'];
const SUGGESTION_POOL = 50;

function suggest(words: string[]): string[] {
  if (SAMPLE_WORDS.every((word) => words.includes(word))) return SAMPLE_WORDS;
  // In any script, the longer of the common words carry more meaning.
  return words
    .slice(0, SUGGESTION_POOL)
    .sort((a, b) => b.length - a.length)
    .slice(0, SAMPLE_WORDS.length);
}

export class Lesson {
  readonly model: WordVectors;
  readonly plan: Plan;
  readonly #corpus: Corpus;
  readonly #pairs;
  readonly #spent = { sparse: { steps: 0, milliseconds: 0 }, dense: { steps: 0, milliseconds: 0 } };
  #step = 0;

  constructor(corpus: Corpus) {
    const { words, sequence, tally } = corpus;
    this.#corpus = corpus;
    this.model = new WordVectors(corpus);
    this.#pairs = drawPairs(corpus, BATCH);
    this.plan = {
      words,
      wordCount: {
        all: [...tally.values()].reduce((sum, count) => sum + count),
        different: tally.size,
      },
      steps: Math.max(
        MIN_STEPS,
        Math.round((sequence.length * PAIRS_PER_TOKEN) / BATCH / 1000) * 1000,
      ),
      suggestions: suggest(words),
    };
    // Tracing is kept off the clock.
    for (const kind of ['sparse', 'dense'] as const)
      this.model.step(kind, ...this.#pairs.next().value);
  }

  /** Some steps with each kind of gradient, timed apart. */
  advance(): Progress {
    const [dense, sparse] = [this.#train('dense'), this.#train('sparse')];
    const losses = [...dense.losses, ...sparse.losses];
    return {
      step: this.#step,
      loss: losses.reduce((sum, loss) => sum + loss) / losses.length,
      stepsPerSecond: { sparse: sparse.rate, dense: dense.rate },
      rows: [...new Set(sparse.rows)],
    };
  }

  /** The neighbours of the suggestions. A typed word changes places with the first of them. */
  columns(typed: string): Column[] {
    const [first, ...others] = this.plan.suggestions;
    const asked = findWord(this.#corpus, typed.trim() || first);
    const found = [
      asked,
      ...others.map((word) => findWord(this.#corpus, word === asked.word ? first : word)),
    ];
    const lists = this.model.neighbours(found.flatMap((each) => ('row' in each ? each.row : [])));
    return found.map((each) =>
      'row' in each ? { word: each.word, nearest: lists.shift()! } : { ...each, nearest: [] },
    );
  }

  #train(kind: GradientKind) {
    const spent = this.#spent[kind];
    const deadline = performance.now() + MILLISECONDS[kind];
    const maxSteps = Math.min(this.plan.steps / MIN_STRETCHES / 2, this.plan.steps - this.#step);
    const losses = [];
    let last;
    do {
      const pairs = this.#pairs.next().value;
      const start = performance.now();
      last = this.model.step(kind, ...pairs);
      spent.milliseconds += performance.now() - start;
      losses.push(last.loss);
    } while (losses.length < maxSteps && performance.now() < deadline);
    spent.steps += losses.length;
    this.#step += losses.length;
    return { losses, rows: last.rows, rate: (1000 * spent.steps) / spent.milliseconds };
  }
}
