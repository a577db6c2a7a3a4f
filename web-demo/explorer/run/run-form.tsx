// The form that feeds a model and runs it.

import { Choice, Select } from '../../shared/controls.js';
import { FirstFew } from '../../shared/first-few.js';
import { FeedEditor } from '../inputs/feed-editor.js';
import type { OpenModel } from '../open-model.js';
import type { Summary } from '../shown-model.js';
import type { Runs } from './use-runs.js';

const DEVICES = [
  ['cpu', 'CPU'],
  ['webgpu', 'WebGPU'],
] as const;
const INPUTS_AT_FIRST = 16;

interface RunFormProps {
  model: OpenModel;
  summary: Summary;
  runs: Runs;
  onSignature(name: string): void;
}

export function RunForm({ model, summary, runs, onSignature }: RunFormProps) {
  const { signature, signatures, inputs } = summary;
  const renderField = (index: number) => (
    <FeedEditor
      key={`${signature} ${index}`}
      model={model}
      port={inputs[index].port}
      feed={runs.feeds[index]}
      suggested={runs.suggested[index]}
      onChange={(change, isWhole) => runs.edit(index, change, isWhole)}
    />
  );
  return (
    <form
      class="stack run-form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!runs.isRunning) runs.start();
      }}
    >
      {signatures.length > 1 && (
        <Select label="Signature" options={signatures} value={signature} onChange={onSignature} />
      )}
      <FirstFew
        items={[...inputs.keys()]}
        count={INPUTS_AT_FIRST}
        noun="inputs"
        render={renderField}
      />
      <div class="row">
        <button class="primary grow" aria-disabled={runs.isRunning}>
          {runs.isRunning ? 'Running…' : 'Run'}
        </button>
        <button
          type="button"
          aria-disabled={!runs.isRunning && !runs.isComputingNode}
          onClick={() => model.stop()}
        >
          Stop
        </button>
        <Choice label="Device" options={DEVICES} value={runs.device} onChange={runs.setDevice} />
      </div>
      {runs.isComputingNode && <p class="hint">A node’s value is still being computed.</p>}
      {!summary.isRepeatable && (
        <p class="hint">
          A run changes this model’s variables or tables. The CPU and WebGPU each have their own.
        </p>
      )}
    </form>
  );
}
