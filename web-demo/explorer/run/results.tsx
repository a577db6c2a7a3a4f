// What a run gave: its outputs, where the time went, and the code that repeats it.

import { useMemo } from 'preact/hooks';
import type { Device } from 'tensorloom';

import { Code, Meter } from '../../shared/controls.js';
import { Action, CopyButton, download, useFileDrop } from '../../shared/files.js';
import { FirstFew } from '../../shared/first-few.js';
import { abridge, formatTime, plural } from '../../shared/format.js';
import type { NodeRef } from '../graph/describe.js';
import type { OpenModel } from '../open-model.js';
import { droppedData } from '../picked-files.js';
import { labelsBeside, type Labels } from '../values/labels.js';
import { ValueView } from '../values/value-view.js';
import type { RunReport } from '../worker.js';
import type { Timing } from './timing.js';
import type { Runs } from './use-runs.js';

const OUTPUTS_AT_FIRST = 16;
const LISTED_STEPS = 10;
const MAX_CODE_LINE = 2000;

const sumOf = (steps: Timing['steps']) => steps.reduce((sum, step) => sum + step.milliseconds, 0);

interface TimesProps {
  timing: Timing;
  device: Device;
  onPick(node: NodeRef): void;
}

/** The rows add up to the time of the run. */
function Times({ timing: { steps, isWarm, milliseconds: total }, device, onPick }: TimesProps) {
  const others = steps.slice(LISTED_STEPS);
  const outside =
    device === 'webgpu'
      ? 'Waiting for the GPU'
      : isWarm
        ? 'Outside the nodes'
        : 'Planning, and the rest';
  const remainder = (name: string, milliseconds: number) => (
    <div class="entry timed rest">
      <span>{name}</span>
      <small>{formatTime(milliseconds)}</small>
      <Meter share={milliseconds / total} />
    </div>
  );
  return (
    <section aria-label="Time by node">
      <h3>Time by node, {isWarm ? 'once warm' : 'in a single run'}</h3>
      {steps.slice(0, LISTED_STEPS).map(({ name, op, calls, milliseconds, node }) => (
        <button
          class="entry timed"
          title={`${name}: ${op}, ${plural(calls, 'call')}`}
          aria-disabled={!node}
          onClick={() => node && onPick(node)}
        >
          <span class="name">
            <bdi>{name}</bdi>
          </span>
          <small>
            {node && node.type !== op && 'fused · '}
            {formatTime(milliseconds)}
          </small>
          <Meter share={milliseconds / total} />
        </button>
      ))}
      {others.length > 0 && remainder(plural(others.length, 'other node'), sumOf(others))}
      {remainder(outside, Math.max(0, total - sumOf(steps)))}
    </section>
  );
}

function Program({ report: { code, files } }: { report: RunReport }) {
  return (
    <section class="value program" aria-label="Code">
      <h3>The same run in Node, beside your files</h3>
      <Code label="Code of the run" text={abridge(code, MAX_CODE_LINE)} />
      <div class="row tools">
        <CopyButton label="Copy the code" getText={() => code} />
        {[new File([code], 'run.mjs'), ...files].map((file) => (
          <Action text={file.name} label={`Download ${file.name}`} act={() => download(file)} />
        ))}
      </div>
    </section>
  );
}

interface ResultsProps {
  model: OpenModel;
  runs: Runs;
  labels?: Labels;
  onLabels(file: File): void;
  onPick(node: NodeRef): void;
}

export function Results({ runs, labels, onPick, ...shared }: ResultsProps) {
  const { report, timing, isStale } = runs;
  const outputs = useMemo(() => {
    const given = report?.outputs ?? [];
    return given.map(([name, value]) => ({
      name,
      value,
      labels: labels ?? labelsBeside(value, given),
    }));
  }, [report, labels]);
  const { handlers } = useFileDrop((dropped) => {
    const file = droppedData(dropped);
    const isLabels = !!file && /\.(txt|csv|json|names)$/i.test(file.name);
    if (isLabels) shared.onLabels(file);
    return isLabels;
  });
  if (!report) return null;
  const status = `${timing ? formatTime(timing.milliseconds) : 'Ran'} ${report.place}`;
  return (
    <div class={isStale ? 'stack results outdated' : 'stack results'}>
      <section class="stack" aria-label="Outputs" {...handlers}>
        <div class="row spread">
          <h3>{outputs.length === 1 ? 'Output' : 'Outputs'}</h3>
          <span class={isStale ? 'tag' : 'tag warm'} role="status">
            {isStale ? 'Stale: from an earlier run' : status}
          </span>
        </div>
        <FirstFew
          items={outputs}
          count={OUTPUTS_AT_FIRST}
          noun="outputs"
          render={(output) => <ValueView key={output.name} {...output} {...shared} />}
        />
      </section>
      {timing && <Times timing={timing} device={report.request.device} onPick={onPick} />}
      <Program report={report} />
    </div>
  );
}
