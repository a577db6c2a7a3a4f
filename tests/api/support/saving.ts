// Folders to save into, and a small training run to save.

import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import * as tl from 'tensorloom';
import { expect, onTestFinished } from 'vitest';

import { invalid } from './errors.js';
import { callsOf, expectCall, MODELS } from './models.js';
import { wave } from './training.js';

export const savedFixture = (path: string) =>
  fileURLToPath(new URL(`../../fixtures/saved/${path}`, import.meta.url));

/** An empty folder that lasts as long as the test. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'tensorloom-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function filesIn(folder: string): Map<string, Uint8Array> {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  return new Map(
    names
      .filter((name) => statSync(join(folder, name)).isFile())
      .map((name) => [name, new Uint8Array(readFileSync(join(folder, name)))]),
  );
}

/** Runs die-while-saving.mjs, and says whether it was killed. */
export function saveAndDie(destination: string, count: number, ...model: string[]): boolean {
  const script = fileURLToPath(new URL('die-while-saving.mjs', import.meta.url));
  const { signal, stderr } = spawnSync(process.execPath, [
    script,
    destination,
    `${count}`,
    ...model,
  ]);
  expect(String(stderr)).toBe('');
  return signal === 'SIGKILL';
}

/** A table with sparse gradients, and a matrix with dense ones. */
export function embeddingRun<O extends tl.optimizers.Optimizer>(optimizer: O, phase = 0) {
  const table = tl.variable(() => wave([6, 3], phase), { name: 'table' });
  const kernel = tl.variable(() => wave([3, 2], phase + 1), { name: 'kernel' });
  const predict = (ids: tl.Operand) => tl.matmul(tl.gather(table, ids), kernel);
  const loss = (ids: tl.Operand) => tl.reduceMean(tl.square(tl.sub(predict(ids), 1)));
  const step = (ids: tl.Operand) => optimizer.minimize(() => loss(ids), [table, kernel]);
  return { state: { table, kernel, optimizer }, predict, step };
}

/** The ids for that step, with a repeat among them. */
export const batchAt = (step: number) => [step % 6, (step * 5 + 1) % 6, step % 6];

/** Restores a table with more keys than values, which shows only after all else has been restored. */
export async function expectTableToUndoRestore(): Promise<void> {
  using model = await tl.loadModel(join(MODELS, 'visit_counter'));
  const [call, nextCall] = callsOf('visit_counter');
  await expectCall(model, call);
  const [saved, run] = [3, 0].map((phase) => embeddingRun(new tl.optimizers.Adam(), phase));
  saved.step(batchAt(0));
  const tensors = await tl.readCheckpoint(await tl.saveCheckpoint({ ...saved.state, model }));
  const damaged = Array.from(tensors, ([key, value]) => [
    key,
    tl.variable(key.endsWith('-values') ? value.slice('1:') : value),
  ]);
  const files = await tl.saveCheckpoint(Object.fromEntries(damaged));

  const { table, kernel, optimizer } = run.state;
  const stateNow = () => [table, kernel, ...optimizer.variables].map((v) => [v.name, v.data()]);
  const before = stateNow();
  await expect(tl.restoreCheckpoint(files, { ...run.state, model })).rejects.toThrow(invalid());
  expect(stateNow()).toEqual(before);
  await expectCall(model, nextCall);
  run.step(batchAt(0));
  const namesIn = ({ state }: typeof run) => state.optimizer.variables.map(({ name }) => name);
  expect(namesIn(run)).toEqual(namesIn(saved));
}
