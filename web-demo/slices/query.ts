// What the playground is asked, and the code that asks the same.

import type { Device } from 'tensorloom';

export interface Query {
  op: 'slice' | 'gather';
  shape: string;
  slice: string;
  indices: string;
  axis: string;
  device: Device;
  mode: 'eager' | 'graph';
}

export const FIRST_QUERY: Query = {
  op: 'slice',
  shape: '3, 4, 6',
  slice: '1:, ::-1, 1::2',
  indices: '[3, 0, 3]',
  axis: '1',
  device: 'cpu',
  mode: 'graph',
};

export const EXAMPLES: Record<Query['op'], readonly Partial<Query>[]> = {
  slice: ['1:, ::-1, 1::2', '..., -1', ':, 1:3, 2:5', '0, ::2, newaxis', '::-1'].map((slice) => ({
    slice,
  })),
  gather: [
    { indices: '[3, 0, 3]', axis: '1' },
    { indices: '[2, 0]', axis: '0' },
    { indices: '[[0, 5], [2, 3]]', axis: '2' },
    { indices: '[7]', axis: '1' },
  ],
};

export function codeFor(
  { op, slice, indices, axis, device, mode }: Query,
  shape: readonly number[],
): string {
  const isGpu = device === 'webgpu';
  const size = shape.reduce((product, side) => product * side, 1);
  const sides = `[${shape.join(', ')}]`;
  const values = `tl.reshape(tl.range(${size}, { dtype: 'float32' }), ${sides})`;
  // Only a slice or indices that the op accepted get here, so there is nothing to escape.
  const call =
    op === 'slice' ? `x.slice('${slice}')` : `tl.gather(x, ${indices}, { axis: ${Number(axis)} })`;
  const eager = [
    `const x = ${values}${isGpu ? ".to('webgpu')" : ''};`,
    `const y = ${call};`,
    'console.log(await y.read());',
  ];
  const graph = [
    'const graph = new tl.Graph();',
    'const y = graph.asDefault(() => {',
    `  const x = tl.placeholder('float32', { shape: ${sides}, name: 'x' });`,
    `  return ${call};`,
    '});',
    `const x = ${values};`,
    `const session = new tl.Session(graph${isGpu ? ", { device: 'webgpu' }" : ''});`,
    'const result = await session.runAsync(y, { x });',
    'console.log(await result.read());',
  ];
  return [
    "import * as tl from 'tensorloom';",
    ...(isGpu ? ["import { enableWebGPU } from 'tensorloom/webgpu';"] : []),
    '',
    isGpu ? 'await enableWebGPU();' : 'await tl.init();',
    ...(mode === 'eager' ? eager : graph),
  ].join('\n');
}
