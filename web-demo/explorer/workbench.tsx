// One open model: its drawing, beside the panel that runs it or describes a node.

import { useState } from 'preact/hooks';

import { Choice, Problem } from '../shared/controls.js';
import { useTask } from '../shared/use-task.js';
import type { NodeRef } from './describe.js';
import type { Feed } from './feeds.js';
import { GraphView } from './graph-view.js';
import { Inspector } from './inspector.js';
import type { Box } from './layout.js';
import { explorer } from './link.js';
import { NodeSearch } from './node-search.js';
import { RunForm, RunResults, type ModelProps } from './run-panel.js';

const PANELS = [
  ['run', 'Run'],
  ['node', 'Node'],
] as const;

export function Workbench({ runsAtOnce, ...model }: ModelProps & { runsAtOnce: boolean }) {
  const suggested = model.summary.inputs.map(({ feed }) => feed);
  const [scope, setScope] = useState(0);
  const [selected, setSelected] = useState<NodeRef>();
  const [panel, setPanel] = useState<'run' | 'node'>('run');
  const [fed, setFed] = useState<Feed[] | undefined>(runsAtOnce ? suggested : undefined);
  const drawing = useTask(() => explorer.call((api) => api.draw(scope)), [scope]);
  const run = useTask(() => fed && explorer.call((api) => api.run(fed)), [fed]);
  const report = run.error ? undefined : run.value;
  const trail = drawing.value?.trail ?? [];

  const reveal = (node: NodeRef) => {
    setScope(node.scope);
    setSelected(node);
  };
  const inspect = (node: NodeRef) => {
    reveal(node);
    setPanel('node');
  };
  const activate = ({ kind, id }: Box) => {
    if (kind === 'scope') setScope(id);
    else void explorer.call((api) => api.locate(id)).then(inspect);
  };

  return (
    <div class="workbench">
      <section class="card graph" aria-label="Graph" aria-busy={drawing.pending}>
        <div class="graph-bar">
          <nav class="trail" aria-label="Scopes">
            {trail.map(({ id, label }, depth) => (
              <button
                aria-current={depth === trail.length - 1 ? 'location' : undefined}
                onClick={() => setScope(id)}
              >
                {label}
              </button>
            ))}
          </nav>
          <NodeSearch onPick={inspect} />
        </div>
        <Problem error={drawing.error} />
        {drawing.value && (
          <GraphView
            drawing={drawing.value}
            selected={selected}
            times={report?.byBox}
            onActivate={activate}
            onLeave={() => setScope(trail.at(-2)?.id ?? 0)}
          />
        )}
      </section>
      <aside class="card panel" aria-label="Details">
        <Choice label="Panel" options={PANELS} value={panel} onChange={setPanel} />
        <div class="stack" hidden={panel !== 'run'}>
          <RunForm
            {...model}
            isRunning={!!fed && run.pending}
            onRun={(feeds) => setFed([...feeds])}
          />
          <Problem error={run.error} />
          {report && <RunResults report={report} onPick={reveal} />}
        </div>
        {panel === 'node' && (
          <Inspector
            node={selected}
            milliseconds={selected && report?.byBox.node.get(selected.id)}
            onPick={inspect}
          />
        )}
      </aside>
    </div>
  );
}
