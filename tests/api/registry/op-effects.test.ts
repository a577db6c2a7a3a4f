// What ops declare about state and randomness. This loads the sources, to see all of it.

import { fileURLToPath } from 'node:url';

import { beforeAll, expect, test } from 'vitest';

import * as tl from '../../../js/index.js';
import { effectsOf } from '../../../js/registry/op-effects.js';
import { invalid } from '../support/errors.js';

const wasmUrl = fileURLToPath(new URL('../../../dist/tensorloom.wasm', import.meta.url));
beforeAll(() => tl.init({ wasmUrl }));

const NONE = { writes: false, isRandom: false, isObservable: false };
const ALL = { writes: true, isRandom: true, isObservable: true };

const isHandle = ({ type, isRef }: tl.OpDef['inputArg'][number]) => isRef || type === 'resource';
const hasAttr = (op: string, test: (attr: tl.OpDef['attr'][number]) => boolean) =>
  tl.opDef(op).attr.some(test);

test('every op that is stateful, or takes or gives a handle, declares its effects', () => {
  const silent = tl.listOps().filter((op) => {
    const { isStateful, inputArg, outputArg } = tl.opDef(op);
    const { state, isRandom, isObservable } = effectsOf(op);
    // Its effects are those of its functions.
    if (hasAttr(op, ({ type }) => type.includes('func'))) return false;
    const suggestsState = isStateful || [...inputArg, ...outputArg].some(isHandle);
    return suggestsState && state === 'none' && !isRandom && !isObservable;
  });
  expect(silent).toEqual([]);
});

test('the random ops are the stateful ones that have seeds, but for those of cuDNN', () => {
  const seeded = (op: string) => hasAttr(op, ({ name }) => name === 'seed');
  const expected = tl
    .listOps()
    .filter((op) => tl.opDef(op).isStateful && seeded(op) && !op.startsWith('Cudnn'));
  expect(expected).toContain('RandomUniform');
  expect(tl.listOps().filter((op) => effectsOf(op).isRandom)).toEqual(expected);
});

test.each([
  ['VariableV2', 'variable', 'opens'],
  ['ResourceGatherNd', 'variable', 'reads'],
  ['ScatterNdAdd', 'variable', 'updates'],
  ['RngReadAndSkip', 'variable', 'updates'],
  ['AssignVariableOp', 'variable', 'replaces'],
  ['DestroyResourceOp', 'variable', 'destroys'],
  ['MutableDenseHashTableV2', 'table', 'opens'],
  ['LookupTableRemoveV2', 'table', 'updates'],
  ['TensorArrayWriteV2', 'other', 'updates'],
  ['ScatterNd', 'none', 'none'],
])('%s: %s, %s', (op, state, access) => {
  expect(effectsOf(op)).toMatchObject({ state, access });
});

test('opEffects tells what an op may do', () => {
  for (const op of ['MatMul', 'RefIdentity', 'While']) expect(tl.opEffects(op)).toEqual(NONE);
  expect(tl.opEffects('ResourceApplyAdam')).toEqual({ ...NONE, writes: true });
  expect(tl.opEffects('PrintV2')).toEqual({ ...NONE, isObservable: true });
  expect(() => tl.opEffects(7 as never)).toThrow(invalid("an op's name"));
});

test('an op that declares nothing may do anything, unless its signature rules that out', () => {
  for (const op of ['NoSuchOp', 'QueueDequeueV2', 'CountUpTo']) {
    expect(tl.opEffects(op)).toEqual(ALL);
  }
  expect(tl.opEffects('TakeDataset')).toEqual(NONE);
  const register = (builder: tl.OpDefBuilder) =>
    tl.registerOp(builder.addOutputArg('y: float32').build(), { kernel: () => tl.ones([]) });
  register(tl.OpDef.newBuilder().setName('Plain'));
  register(tl.OpDef.newBuilder().setName('Counts').setIsStateful(true));
  expect(tl.opEffects('Plain')).toEqual({ ...NONE, isObservable: true });
  expect(tl.opEffects('Counts')).toEqual(ALL);
});
