import { describe, expect, test } from 'vitest';

import { cli, cliJson, fixturePath } from '../api/support/cli.ts';
import { hasGpu } from './support/adapter.mjs';

const MODEL = fixturePath('models/linear');

describe.skipIf(!hasGpu)("the command line's --device", () => {
  test('runs a model on the GPU, and prints its outputs', () => {
    const args = ['run', MODEL, '-i', 'x=[[1, 2]]'];
    const { status, stdout } = cli([...args, '--device', 'webgpu']);
    expect({ status, stdout }).toEqual({ status: 0, stdout: cli(args).stdout });
  });

  test('times a model, and says where it ran', () => {
    const bench = (device) => cliJson(['bench', MODEL, '--runs', '2', '--device', device]);
    expect(bench('webgpu')).toMatchObject({ device: 'webgpu', runs: 2 });
    expect(bench('auto')).toMatchObject({ device: 'cpu', reason: expect.stringMatching(/slower/) });
  });

  test('refuses an unknown name', () => {
    const { status, stderr } = cli(['run', MODEL, '--device', 'gpu']);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/cpu, webgpu or auto/)]);
  });
});
