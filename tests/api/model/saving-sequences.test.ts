// Seeded sequences of calls, checked against a plain model of what should be stored where.

import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { beforeAll, expect, test } from 'vitest';

import { refusal } from '../support/errors.js';
import { saveWithFault } from '../support/failing-disk.js';
import { range } from '../support/indexing.js';
import { scratchFolder } from '../support/saving.js';

const NUM_SEEDS = 20;
const NUM_CALLS = 60;
const [RATE, MOMENTUM] = [0.25, 0.5];
const PREFIXES = ['ckpt', 'best', 'époque 9'];

/** Each variable's value and velocity, and the number of steps taken. */
interface Numbers {
  weights: { value: number; velocity: number }[];
  steps: number;
}

/** A SavedModel computes its serial number, and then its weights. */
type Export = number[];

function generator(seed: number): (bound: number) => number {
  let state = seed * 7919 + 1;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** A training program, and beside it the numbers that it should hold. */
class Program {
  readonly variables: tl.Variable[] = [];
  readonly optimizer = new tl.optimizers.SGD({ learningRate: RATE, momentum: MOMENTUM });
  expected: Numbers = { weights: [], steps: 0 };
  readonly #isNamed: boolean;
  #traced: { step: () => tl.Tensor; count: number } | undefined;

  constructor(isNamed: boolean, values: readonly number[]) {
    this.#isNamed = isNamed;
    for (const value of values) this.addVariable(value);
  }

  get state() {
    return { weights: this.variables, optimizer: this.optimizer };
  }

  addVariable(value: number): void {
    const name = this.#isNamed ? `layer${this.variables.length}` : undefined;
    this.variables.push(tl.variable(value, { name }));
    this.expected.weights.push({ value, velocity: 0 });
  }

  /** The traced step trains the variables of this moment, and lasts through restores. */
  trace(): void {
    const variables = [...this.variables];
    this.#traced = { step: tl.trace(() => this.#step(variables)), count: variables.length };
  }

  train(isTraced: boolean): void {
    const traced = isTraced ? this.#traced : undefined;
    (traced?.step() ?? this.#step(this.variables)).dispose();
    // Every gradient is 1.
    for (const weight of this.expected.weights.slice(0, traced?.count)) {
      weight.velocity = Math.fround(weight.velocity * MOMENTUM - RATE);
      weight.value = Math.fround(weight.value + weight.velocity);
    }
    this.expected.steps++;
  }

  /** Whether a checkpoint of those numbers can be restored here. */
  fits({ weights }: Numbers): boolean {
    return weights.length === this.variables.length;
  }

  check(): void {
    const values = this.expected.weights.map(({ value }) => expect.closeTo(value, 3));
    expect(this.variables.map((each) => each.array())).toEqual(values);
    expect(Number(this.optimizer.iterations.array())).toBe(this.expected.steps);
  }

  #step(variables: tl.Variable[]): tl.Tensor {
    return this.optimizer.minimize(() => tl.reduceSum(tl.stack(variables)), variables);
  }
}

class Sequence {
  readonly log: string[] = [];
  readonly #random: (bound: number) => number;
  readonly #folder = join(scratchFolder(), 'runs');
  readonly #modelFolder = join(this.#folder, 'model');
  readonly #isNamed: boolean;
  readonly #stored = new Map<string, Numbers>();
  #latest: string | undefined;
  #exported: Export | undefined;
  #program: Program;

  constructor(seed: number) {
    this.#random = generator(seed);
    this.#isNamed = seed % 2 === 0;
    this.#program = this.#newProgram(1);
  }

  async call(): Promise<void> {
    const calls = Object.entries({
      train: () => this.#program.train(false),
      'train traced': () => this.#program.train(true),
      trace: () => this.#program.trace(),
      'add a variable': () => this.#program.addVariable(this.#random(100)),
      restart: () => (this.#program = this.#newProgram(1 + this.#random(3))),
      save: () => this.#save(false),
      'fail to save': () => this.#save(true),
      restore: () => this.#restore(this.#pickPrefix()),
      resume: () => this.#resume(),
      export: () => this.#export(false),
      'fail to export': () => this.#export(true),
      'make a folder beside a prefix': () => {
        for (const prefix of this.#stored.keys())
          mkdirSync(this.#pathOf(prefix), { recursive: true });
      },
    });
    const [name, call] = calls[this.#random(calls.length)];
    this.log.push(name);
    await call();
    this.#program.check();
  }

  #newProgram(size: number): Program {
    return new Program(
      this.#isNamed,
      range(size).map(() => this.#random(100)),
    );
  }

  /** `undefined` stands for the folder. */
  #pickPrefix(): string | undefined {
    return PREFIXES[this.#random(PREFIXES.length + 2)];
  }

  #pathOf(prefix: string | undefined): string {
    return prefix ? join(this.#folder, prefix) : `${this.#folder}/`;
  }

  /** Returns whether the save said that it worked. */
  async #write(isFaulty: boolean, maxCount: number, save: () => Promise<void>): Promise<boolean> {
    const count = isFaulty ? this.#random(maxCount) : Infinity;
    return (await saveWithFault(this.#random(2) ? 'death' : 'hiccup', count, save)).isSaved;
  }

  /** Each checkpoint has a number of its own, to tell it from one of equal weights. */
  async #serialAt(prefix: string | undefined): Promise<number | undefined> {
    try {
      return (await tl.readCheckpoint(this.#pathOf(prefix))).get('serial')!.array() as number;
    } catch (error) {
      expect(error).toEqual(refusal('NOT_FOUND'));
      return undefined;
    }
  }

  async #save(isFaulty: boolean): Promise<void> {
    const destination = this.#pickPrefix();
    const prefix = destination ?? 'ckpt';
    const [numbers, serial] = [structuredClone(this.#program.expected), this.log.length];
    const [before, latestBefore] = [await this.#serialAt(prefix), await this.#serialAt(undefined)];
    const state = { ...this.#program.state, serial: tl.variable(serial) };
    const isSaved = await this.#write(isFaulty, 30, () => {
      const saving = tl.saveCheckpoint(this.#pathOf(destination), state);
      this.#program.train(false);
      return saving;
    });
    const [after, latestAfter] = [await this.#serialAt(prefix), await this.#serialAt(undefined)];
    expect(isSaved ? [serial] : [serial, before]).toContain(after);
    expect(isSaved ? [serial] : [serial, latestBefore]).toContain(latestAfter);
    if (after === serial) this.#stored.set(prefix, numbers);
    if (latestAfter === serial) this.#latest = prefix;
  }

  #storedAt(prefix: string | undefined): Numbers | undefined {
    return this.#stored.get(prefix ?? this.#latest ?? '');
  }

  async #restore(prefix: string | undefined): Promise<void> {
    const [program, stored] = [this.#program, this.#storedAt(prefix)];
    const restoring = tl.restoreCheckpoint(this.#pathOf(prefix), program.state);
    // Named variables may be restored in part, unless the optimizer has slots for the rest.
    const isPart =
      stored &&
      this.#isNamed &&
      stored.weights.length > program.variables.length &&
      stored.weights.slice(program.variables.length).every(({ velocity }) => velocity === 0);
    if (stored && (program.fits(stored) || isPart)) {
      await restoring;
      const weights = stored.weights.slice(0, program.variables.length);
      program.expected = structuredClone({ ...stored, weights });
    } else {
      await expect(restoring).rejects.toThrow(
        refusal(stored ? 'FAILED_PRECONDITION' : 'NOT_FOUND'),
      );
    }
  }

  /** A new process, with the variables that were saved. */
  async #resume(): Promise<void> {
    const prefix = this.#pickPrefix();
    this.#program = this.#newProgram(this.#storedAt(prefix)?.weights.length ?? 1);
    await this.#restore(prefix);
  }

  async #export(isFaulty: boolean): Promise<void> {
    const { variables } = this.#program;
    // Often the same graph as last time, which is saved in another way.
    const serial = this.#random(2);
    const traced = tl.trace(() => tl.stack([tl.tensor(serial), ...variables]), {
      inputSignature: [],
    });
    const wanted = [serial, ...variables.map((each) => each.array() as number)];
    const isSaved = await this.#write(isFaulty, 60, () => tl.saveModel(this.#modelFolder, traced));
    const found = await tl.loadModel(this.#modelFolder).then(
      (model) => model.run().output_0.array() as Export,
      (error) => void expect(error).toEqual(refusal('NOT_FOUND')),
    );
    expect(isSaved ? [wanted] : [wanted, this.#exported]).toContainEqual(found);
    if (isSaved) expect(existsSync(join(this.#modelFolder, 'saved_model.pb'))).toBe(true);
    this.#exported = found;
  }
}

beforeAll(() => tl.init());

test.each(range(NUM_SEEDS))('sequence %i', async (seed) => {
  const sequence = new Sequence(seed);
  try {
    for (let count = 0; count < NUM_CALLS; count++) await sequence.call();
  } catch (cause) {
    throw new Error(`After: ${sequence.log.join(', ')}`, { cause });
  }
});
