// The value of one node, for the inputs as they now are.

import { useState } from 'preact/hooks';

import { Problem } from '../../shared/controls.js';
import { useTask } from '../../shared/use-task.js';
import type { NodeRef } from '../graph/describe.js';
import type { OpenModel } from '../open-model.js';
import type { Labels } from '../values/labels.js';
import { Stepper } from '../values/stepper.js';
import { ValueView } from '../values/value-view.js';
import type { Runs } from './use-runs.js';

interface NodeValueProps {
  model: OpenModel;
  node: NodeRef;
  runs: Runs;
  isRepeatable: boolean;
  labels?: Labels;
}

export function NodeValue({ model, node, runs, isRepeatable, labels }: NodeValueProps) {
  const [output, setOutput] = useState(0);
  const [pass, setPass] = useState(0);
  const [numAsks, setNumAsks] = useState(0);
  // The model is known to end on these inputs, and to change nothing.
  const isSafe = isRepeatable && !!runs.report && !runs.isStale;
  const isWanted = node.outputs > 0 && (isSafe || numAsks > 0);
  const {
    value: found,
    error,
    pending,
  } = useTask(
    () => (isWanted ? runs.nodeValue(node.id, output, pass) : undefined),
    [numAsks, runs.feeds, output, pass],
  );
  const isComputing = isWanted && pending;
  if (node.outputs === 0) return null;
  return (
    <section class="stack" aria-label="Value" aria-busy={isComputing}>
      <div class="row">
        <Stepper
          text="Output"
          owner={node.name}
          value={output}
          count={node.outputs}
          onChange={setOutput}
        />
        <Stepper
          text="Pass"
          owner={node.name}
          value={pass}
          count={found?.passes ?? 0}
          from={1}
          onChange={setPass}
        />
        {found?.hasMore && <small>and more, which are not shown</small>}
        {(!found || error) && (
          <button onClick={() => (isComputing ? model.stop() : setNumAsks(numAsks + 1))}>
            {isComputing ? 'Stop' : 'Compute its value'}
          </button>
        )}
      </div>
      {!isRepeatable && (
        <p class="hint">Computing it may change the model’s variables or tables, as a run does.</p>
      )}
      <Problem error={isComputing ? undefined : error} />
      {!error && found?.value && (
        <ValueView
          model={model}
          name={`${node.name}:${output}`}
          value={found.value}
          labels={labels}
        />
      )}
      {!error && found && !found.value && (
        <p class="hint">With these inputs, the run does not reach this node.</p>
      )}
    </section>
  );
}
