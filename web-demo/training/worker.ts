// The training worker. It trains a short stretch at each call, so the page sets the pace.

import { expose } from 'comlink';
import { zipSync } from 'fflate';
import * as tl from 'tensorloom';

import { inTurn } from '../shared/in-turn.js';
import { drawPairs, readCorpus, type Corpus } from './corpus.js';
import { WordVectors, type GradientKind, type Neighbour } from './word-vectors.js';

export interface Plan {
  /** By row. */
  words: string[];
  tokens: number;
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

const BATCH = 128;
const PAIRS_PER_TOKEN = 25;
const MIN_STEPS = 1500;
// However fast the machine, the loss curve gets this many points.
const MIN_STRETCHES = 100;
const MILLISECONDS: Record<GradientKind, number> = { dense: 15, sparse: 85 };
const SAMPLE_WORDS = ['whale', 'three', 'captain', 'night'];

class Lesson {
  readonly model: WordVectors;
  readonly plan: Plan;
  readonly #pairs;
  readonly #spent = { sparse: { steps: 0, milliseconds: 0 }, dense: { steps: 0, milliseconds: 0 } };
  #step = 0;

  constructor(corpus: Corpus) {
    const { words, sequence } = corpus;
    this.model = new WordVectors(corpus);
    this.#pairs = drawPairs(corpus, BATCH);
    const hasSamples = SAMPLE_WORDS.every((word) => words.includes(word));
    const longWords = words.filter(({ length }) => length > 4);
    this.plan = {
      words,
      tokens: sequence.length,
      steps: Math.max(
        MIN_STEPS,
        Math.round((sequence.length * PAIRS_PER_TOKEN) / BATCH / 1000) * 1000,
      ),
      suggestions: hasSamples
        ? SAMPLE_WORDS
        : [...new Set([...longWords, ...words])].slice(0, SAMPLE_WORDS.length),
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

let lesson: Lesson;

async function sampleText(): Promise<string> {
  const response = await fetch('moby-dick.txt');
  if (!response.ok) throw new Error(`Cannot load the sample text: status ${response.status}.`);
  return response.text();
}

/** Starts afresh, on the sample if there is no text. */
async function start(text?: string): Promise<Plan> {
  const [source] = await Promise.all([text ?? sampleText(), tl.init({ threads: 1 })]);
  const next = new Lesson(readCorpus(source));
  lesson?.model.dispose();
  lesson = next;
  return lesson.plan;
}

/** A word that the text lacks has none. */
function neighbours(words: string[]): [string, Neighbour[]][] {
  const ids = words.map((word) => lesson.plan.words.indexOf(word));
  const found = lesson.model.neighbours(ids.map((id) => Math.max(id, 0)));
  return words.map((word, at) => [word, ids[at] < 0 ? [] : found[at]]);
}

async function saveAsZip(folder: string): Promise<Blob> {
  const files = Array.from(await lesson.model.save(), ([name, bytes]) => [
    `${folder}/${name}`,
    bytes,
  ]);
  const zip = zipSync(Object.fromEntries(files)) as Uint8Array<ArrayBuffer>;
  return new Blob([zip], { type: 'application/zip' });
}

const api = {
  start: inTurn(start),
  advance: inTurn(() => lesson.advance()),
  neighbours: inTurn(neighbours),
  saveAsZip: inTurn(saveAsZip),
};

export type TrainingApi = typeof api;
expose(api);
