// What the playground is asked, and the code that asks the same.

import type { Device } from 'tensorloom';

import { expressionIn, readInteger } from './python.js';
import { readIndices, type Indices } from './read-indices.js';
import { readSlice } from './read-slice.js';

export interface Query {
  op: 'slice' | 'gather';
  shape: string;
  slice: string;
  indices: string;
  axis: string;
  device: Device;
  mode: 'eager' | 'graph';
}

/** The op of a query, with its arguments as the library takes them. */
export type Call =
  { op: 'slice'; slice: string } | { op: 'gather'; indices: Indices; axis: number };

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
  slice: ['1:, ::-1, 1::2', '..., -1', ':, 1:3, 2:5', '0, ::2, np.newaxis', '::-1'].map(
    (slice) => ({
      slice,
    }),
  ),
  gather: [
    { indices: '[3, 0, 3]', axis: '1' },
    { indices: '[2, 0]', axis: '0' },
    { indices: '[[0, 5], [2, 3]]', axis: '2' },
    { indices: '[7]', axis: '1' },
  ],
};

export function readCall({ op, slice, indices, axis }: Query): Call {
  if (op === 'slice') return { op, slice: readSlice(slice) };
  return { op, indices: readIndices(indices), axis: readInteger(expressionIn(axis), 'The axis') };
}

function codeForCall(call: Call): string {
  if (call.op === 'slice') return `x.slice('${call.slice}')`;
  const indices = JSON.stringify(call.indices).replaceAll(',', ', ');
  return `tl.gather(x, ${indices}, { axis: ${call.axis} })`;
}

export function codeFor({ device, mode }: Query, call: Call, shape: readonly number[]): string {
  const isGpu = device === 'webgpu';
  const size = shape.reduce((product, side) => product * side, 1);
  const sides = `[${shape.join(', ')}]`;
  const values = `tl.reshape(tl.range(${size}, { dtype: 'float32' }), ${sides})`;
  const eager = [
    `const x = ${values}${isGpu ? ".to('webgpu')" : ''};`,
    `const y = ${codeForCall(call)};`,
    'console.log(await y.read());',
  ];
  const graph = [
    'const graph = new tl.Graph();',
    'const y = graph.asDefault(() => {',
    `  const x = tl.placeholder('float32', { shape: ${sides}, name: 'x' });`,
    `  return ${codeForCall(call)};`,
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
