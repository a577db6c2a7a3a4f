// The slice playground: type a slice or indices, and see the cells that they pick.

import { useState } from 'preact/hooks';

import { Card, Choice, Code, Intro, Problem, TextInput } from '../shared/controls.js';
import { formatShape } from '../shared/format.js';
import { useTask } from '../shared/use-task.js';
import { WorkerLink } from '../shared/worker-link.js';
import { Cells } from './cells.js';
import { Masks } from './masks.js';
import { codeFor, EXAMPLES, FIRST_QUERY, type Query } from './query.js';
import type { Answer, PlaygroundApi } from './worker.js';

const playground = new WorkerLink<PlaygroundApi>('slices-worker.js');

const OPS = [
  ['slice', 'Slice'],
  ['gather', 'Gather'],
] as const;
const DEVICES = [
  ['cpu', 'CPU'],
  ['webgpu', 'WebGPU'],
] as const;
const MODES = [
  ['graph', 'Graph'],
  ['eager', 'Eager'],
] as const;

function Editor({ query, change }: { query: Query; change(changes: Partial<Query>): void }) {
  const field = (key: 'shape' | 'slice' | 'indices' | 'axis', label: string) => (
    <label class={`field ${key}`}>
      {label}
      <TextInput class="mono" value={query[key]} onText={(text) => change({ [key]: text })} />
    </label>
  );
  return (
    <>
      <div class="fields">
        {field('shape', 'Shape of x')}
        {query.op === 'slice'
          ? field('slice', 'Slice')
          : [field('indices', 'Indices'), field('axis', 'Axis')]}
      </div>
      <div class="row" role="group" aria-label="Examples">
        {EXAMPLES[query.op].map((example) => (
          <button
            class="chip mono"
            onClick={() => change({ ...example, shape: FIRST_QUERY.shape })}
          >
            {example.slice ?? `${example.indices} on axis ${example.axis}`}
          </button>
        ))}
      </div>
    </>
  );
}

function Picture({ answer: { shape, result } }: { answer: Answer }) {
  const [pointed, onPoint] = useState<number>();
  const last = Math.max(1, result.values.length - 1);
  const lit = new Map(result.values.map((value, at) => [value, at / last] as const).reverse());
  const all = Array.from({ length: shape.reduce((size, side) => size * side, 1) }, (_, at) => at);
  const shared = { lit, pointed, onPoint };
  return (
    <div class="picture">
      <Cells label="x" shape={shape} values={all} {...shared} />
      <Cells label="y" shape={result.shape} values={result.values} {...shared} />
      <p class="legend">
        <span>
          first <i class="ramp" /> last in y
        </span>
        <span role="status">Computed on {result.device === 'cpu' ? 'the CPU' : 'WebGPU'}</span>
      </p>
    </div>
  );
}

function GatherShape({ answer: { shape, result }, axis }: { answer: Answer; axis: number }) {
  const start = (axis + shape.length) % shape.length;
  const end = result.shape.length - (shape.length - start - 1);
  const parts = {
    'x, before the axis': result.shape.slice(0, start),
    'the indices': result.shape.slice(start, end),
    'x, after the axis': result.shape.slice(end),
  };
  return (
    <Card title="Where y’s shape comes from" note={formatShape(result.shape)}>
      <table class="masks">
        {Object.entries(parts).map(([source, sides]) => (
          <tr>
            <th scope="row">{source}</th>
            <td>[{sides.join(', ')}]</td>
          </tr>
        ))}
      </table>
    </Card>
  );
}

function Explanation({ answer }: { answer: Answer }) {
  const {
    query,
    call,
    shape,
    spec,
    result: { op },
  } = answer;
  return (
    <div class="explanation">
      {call.op === 'slice' ? (
        <Card title="Compiles to" note="StridedSlice">
          <Masks slice={call.slice} spec={spec!} />
        </Card>
      ) : (
        <GatherShape answer={answer} axis={call.axis} />
      )}
      <Card title="Code">
        <Code label="JavaScript" text={codeFor(query, call, shape)} />
      </Card>
      <Card title="y.op" note={`${query.mode} mode`}>
        {'node' in op ? (
          <Code label="NodeDef" text={op.node} />
        ) : (
          <>
            <p class="problem">
              <strong>{op.error.name}: </strong>
              {op.error.message}
            </p>
            <p class="hint">
              An eager op computes at once, and leaves no node behind. Switch to graph mode to see
              one.
            </p>
          </>
        )}
      </Card>
    </div>
  );
}

export function Playground() {
  const [query, setQuery] = useState(FIRST_QUERY);
  const change = (changes: Partial<Query>) => setQuery((query) => ({ ...query, ...changes }));
  const {
    value: answer,
    error,
    pending,
  } = useTask(() => playground.call((api) => api.answer(query)), [query]);

  return (
    <div class={error ? 'view slices stale' : 'view slices'} aria-busy={pending}>
      <Intro
        title="See what a slice picks"
        lead="Type it as in NumPy. The real op picks the cells, with TensorFlow’s rules and TensorFlow’s errors."
      >
        <Choice label="Op" options={OPS} value={query.op} onChange={(op) => change({ op })} />
        <Choice
          label="Mode"
          options={MODES}
          value={query.mode}
          onChange={(mode) => change({ mode })}
        />
        <Choice
          label="Device"
          options={DEVICES}
          value={query.device}
          onChange={(device) => change({ device })}
        />
      </Intro>
      <div class="card padded">
        <Editor query={query} change={change} />
        <Problem error={error} />
        {answer && <Picture answer={answer} />}
      </div>
      {answer && <Explanation answer={answer} />}
    </div>
  );
}
