// The playground's worker. Each element of `x` is its own position, so a result says which cells
// it came from.

import { expose } from 'comlink';
import * as tl from 'tensorloom';
import { enableWebGPU } from 'tensorloom/webgpu';

import { parseShape } from '../shared/format.js';
import { readCall, type Call, type Query } from './query.js';

interface Computed {
  shape: number[];
  values: number[];
  /** Where the op did run. */
  device: tl.Device;
  /** What `y.op` gives or throws. */
  op: { node: string } | { error: { name: string; message: string } };
}

export interface Answer {
  query: Query;
  call: Call;
  shape: number[];
  result: Computed;
  spec?: tl.SliceSpec;
}

const MAX_RANK = 4;
const MAX_SIDE = 32;
const MAX_CELLS = 1024;

const sizeOf = (shape: readonly number[]) => shape.reduce((size, side) => size * side, 1);

function apply(call: Call, x: tl.Tensor): tl.Tensor {
  if (call.op === 'slice') return x.slice(call.slice);
  return tl.gather(x, call.indices, { axis: call.axis });
}

function opOf(y: tl.Tensor): Computed['op'] {
  try {
    return { node: String(y.op).trimEnd() };
  } catch (error) {
    if (!(error instanceof tl.AttributeError)) throw error;
    return { error: { name: error.name, message: error.message } };
  }
}

async function read(result: tl.Tensor) {
  const shape = result.shape as number[];
  if (sizeOf(shape) > 4 * MAX_CELLS) throw new Error('The result has too many cells to draw.');
  return { shape, values: Array.from((await result.read()) as Float32Array) };
}

async function computeEagerly(call: Call, device: tl.Device, x: tl.Tensor): Promise<Computed> {
  using y = tl.tidy(() => apply(call, x.to(device)));
  return { ...(await read(y)), device: y.device, op: opOf(y) };
}

async function computeInGraph(call: Call, device: tl.Device, x: tl.Tensor): Promise<Computed> {
  using graph = new tl.Graph();
  const y = graph.asDefault(() =>
    apply(call, tl.placeholder('float32', { shape: x.shape, name: 'x' })),
  );
  using session = new tl.Session(graph, { device });
  using result = await session.runAsync(y, { x });
  const placed = session.placement.nodes.find(({ name }) => name === y.op.name);
  return { ...(await read(result)), device: placed?.device ?? result.device, op: opOf(y) };
}

async function answer(query: Query): Promise<Answer> {
  const shape = parseShape(query.shape);
  if (shape.length > MAX_RANK || sizeOf(shape) > MAX_CELLS || Math.max(...shape) > MAX_SIDE) {
    throw new Error(
      `Only ${MAX_RANK} dimensions of up to ${MAX_SIDE}, and ${MAX_CELLS} cells, can be drawn.`,
    );
  }
  const call = readCall(query);
  await tl.init({ threads: 1 });
  if (query.device === 'webgpu') await enableWebGPU();
  using x = tl.tidy(() => tl.reshape(tl.range(sizeOf(shape), { dtype: 'float32' }), shape));
  const compute = query.mode === 'eager' ? computeEagerly : computeInGraph;
  const result = await compute(call, query.device, x);
  const spec = call.op === 'slice' ? tl.parseSlice(call.slice) : undefined;
  return { query, call, shape, result, spec };
}

const api = { answer };
export type PlaygroundApi = typeof api;
expose(api);
