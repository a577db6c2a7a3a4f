// `tensorloom bench`: times a model, whole and node by node.

import { writeFile } from 'node:fs/promises';

import { invalidArgument } from '../base/errors.js';
import { dispose, profile, random, runtimeInfo, zeros } from '../index.js';
import type { Model, NodeProfile, RunOptions, SignatureTensor, Tensor } from '../index.js';
import { neededInputs } from '../model/infer-signature.js';
import { ModelCall } from '../model/model-call.js';
import {
  openModel,
  parseCount,
  runToCpu,
  splitAssignment,
  UsageError,
  type Command,
} from './command.js';
import { CALL_OPTIONS, ModelPorts, readInputs, runOptionsOf } from './inputs.js';
import { countOf, print, printJson, section, shapeText, table } from './terminal.js';

const OPTIONS = {
  ...CALL_OPTIONS,
  shape: {
    type: 'string',
    multiple: true,
    value: '[NAME=]1,2,3',
    help: 'The shape of an input to make up. By default unknown sizes are 1',
  },
  runs: {
    type: 'string',
    value: 'N',
    help: 'How many runs to time. By default one second of them',
  },
  top: { type: 'string', value: 'N', help: 'How many nodes and ops to print. By default 10' },
  trace: { type: 'string', value: 'FILE', help: "Write a trace for Chrome's performance panel" },
} as const;

const DEFAULT_MILLISECONDS = 1000;
const MIN_DEFAULT_RUNS = 3;
const MAX_PROFILED_RUNS = 20;

function parseShape(text: string): [name: string | undefined, shape: number[]] {
  const [name, sizes] = splitAssignment(text);
  if (!/^(\d+(,\d+)*)?$/.test(sizes)) {
    throw new UsageError(`--shape needs sizes such as x=1,224,224,3, but was given '${text}'`);
  }
  return [name, sizes ? sizes.split(',').map(Number) : []];
}

/** Floats are random, and the rest zero, which is valid as an index. */
function makeUp(key: string, { dtype, shape }: SignatureTensor): Tensor {
  if (!shape) {
    throw invalidArgument(`The input '${key}' may have any shape: give it --shape or --input`);
  }
  const sizes = shape.map((size) => size ?? 1);
  return dtype.includes('float')
    ? random.uniform(sizes, { dtype, seed: 1 })
    : zeros(sizes, { dtype });
}

/** Adds the inputs that have a shape, and then those that the outputs still need. */
function completeInputs(
  inputs: Map<string, Tensor>,
  shapes: ReturnType<typeof parseShape>[],
  { model, ports, options }: { model: Model; ports: ModelPorts; options: RunOptions },
): void {
  const add = (name: string | undefined, shape?: number[]) => {
    const input = ports.find(name);
    const key = ports.keyOf(input.name);
    if (!inputs.has(key)) inputs.set(key, makeUp(key, { ...input, shape: shape ?? input.shape }));
  };
  for (const [name, shape] of shapes) add(name, shape);
  const { fed, fetched } = new ModelCall(model.loaded, [...inputs.keys()], options);
  for (const { name } of neededInputs(fetched, (each) => fed.includes(each)))
    add(ports.keyOf(name));
}

/** Only a run that may use the GPU gives a promise. */
type Run = () => Promise<void> | void;

async function timeOf(runOnce: Run): Promise<number> {
  const start = performance.now();
  const running = runOnce();
  if (running) await running;
  return performance.now() - start;
}

/** Sorted. */
async function timeRuns(runOnce: Run, count: number | undefined): Promise<number[]> {
  const times: number[] = [];
  const end = performance.now() + DEFAULT_MILLISECONDS;
  while (times.length < (count ?? MIN_DEFAULT_RUNS) || (!count && performance.now() < end)) {
    times.push(await timeOf(runOnce));
  }
  return times.sort((a, b) => a - b);
}

interface Cost {
  op: string;
  calls: number;
  milliseconds: number;
}

const slowestFirst = <T extends Cost>(costs: T[]) =>
  costs.sort((a, b) => b.milliseconds - a.milliseconds);

function costsByOp(nodes: Cost[]) {
  const ops = new Map<string, Cost>();
  for (const { op, calls, milliseconds } of nodes) {
    const sum = ops.get(op) ?? { op, calls: 0, milliseconds: 0 };
    sum.calls += calls;
    sum.milliseconds += milliseconds;
    ops.set(op, sum);
  }
  return slowestFirst([...ops.values()]);
}

/** Profiling slows small nodes, so it has runs of its own. Each node gets its median time. */
async function profileRuns(runOnce: Run, count: number, traceFile: string | undefined) {
  const samples = new Map<string, NodeProfile[]>();
  for (let run = 1; run <= count; run++) {
    const profiled = await profile(runOnce);
    for (const node of profiled.nodes) {
      const key = `${node.op} ${node.name}`;
      samples.set(key, [...(samples.get(key) ?? []), node]);
    }
    if (traceFile && run === count) await writeFile(traceFile, profiled.toChromeTrace());
  }
  const nodes = [...samples.values()].map((each) => slowestFirst(each)[each.length >> 1]);
  return { nodes: slowestFirst(nodes), ops: costsByOp(nodes) };
}

function costLines(what: string, costs: (Cost & { name?: string })[], top: number) {
  const total = costs.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  const rows = costs
    .slice(0, top)
    .map(({ milliseconds, calls, op, name = '' }) => [
      milliseconds.toFixed(3),
      `${((100 * milliseconds) / (total || 1)).toFixed(1)}%`,
      calls,
      op,
      name,
    ]);
  const heading = ['ms', 'share', 'calls', 'op', what === 'node' ? what : ''];
  const extent = costs.length > top ? ` (the slowest ${top} of ${costs.length})` : '';
  return section(`Time by ${what}${extent}`, table([heading, ...rows], 3));
}

export const bench: Command<typeof OPTIONS> = {
  summary: 'Time a model, whole and by node, making up the inputs that are not given',
  options: OPTIONS,
  examples: [
    'tensorloom bench saved_model --shape image=1,224,224,3',
    'tensorloom bench frozen.pb -i ids=ids.npy --runs 100 --trace trace.json',
  ],
  async execute(source, values) {
    const count = parseCount('runs', values.runs);
    const top = parseCount('top', values.top) ?? 10;
    const shapes = (values.shape ?? []).map(parseShape);
    const start = performance.now();
    using model = await openModel(source, values);
    const load = performance.now() - start;

    const options = runOptionsOf(values);
    const ports = new ModelPorts(model, options);
    const inputs = await readInputs(ports, values);
    completeInputs(inputs, shapes, { model, ports, options });
    const isOnCpu = (values.device ?? 'cpu') === 'cpu';
    const runOnce: Run = isOnCpu
      ? () => dispose(model.run(inputs, options))
      : () => runToCpu(model, inputs, options).then(dispose);
    const first = await timeOf(runOnce);
    const times = await timeRuns(runOnce, count);
    const runs = times.length;
    const milliseconds = {
      load,
      first,
      median: times[runs >> 1],
      min: times[0],
      max: times[runs - 1],
    };
    const costs = await profileRuns(runOnce, Math.min(runs, MAX_PROFILED_RUNS), values.trace);

    const fed = [...inputs].map(([key, { dtype, shape }]) => [key, { dtype, shape }] as const);
    const { build, threads } = runtimeInfo();
    const { device, reason } = model.placement;
    const report = {
      build,
      threads,
      device,
      reason,
      inputs: Object.fromEntries(fed),
      runs,
      milliseconds,
      ...costs,
    };
    if (values.json) return printJson(report);
    const ms = (time: number) => `${time.toFixed(time < 10 ? 3 : 1)} ms`;
    print([
      `${ms(milliseconds.median)} a run: the median of ${countOf(runs, 'run')}, ` +
        `from ${ms(milliseconds.min)} to ${ms(milliseconds.max)}`,
      `${ms(load)} to start and load, and ${ms(first)} for the first run`,
      `Build ${build}, ${countOf(threads, 'thread')}`,
      ...(isOnCpu ? [] : [`Device ${device}${reason ? `. ${reason}` : ''}`]),
      ...section(
        'Inputs',
        table(fed.map(([key, { dtype, shape }]) => [key, dtype, shapeText(shape)])),
      ),
      ...costLines('op', costs.ops, top),
      ...costLines('node', costs.nodes, top),
    ]);
  },
};
