// One open model: the panel that runs it or describes a node, beside its drawing.

import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import { Choice, Problem } from '../shared/controls.js';
import { useFileDrop } from '../shared/files.js';
import { useTask } from '../shared/use-task.js';
import type { NodeRef } from './graph/describe.js';
import { GraphCard } from './graph/graph-card.js';
import { Inspector } from './graph/inspector.js';
import { LayerList } from './graph/layer-list.js';
import { inputFor, withFile } from './inputs/feed.js';
import type { OpenModel } from './open-model.js';
import { droppedData } from './picked-files.js';
import { NodeValue } from './run/node-value.js';
import { Results } from './run/results.js';
import { RunForm } from './run/run-form.js';
import { useRuns } from './run/use-runs.js';
import type { Focus, Summary } from './shown-model.js';
import { isNamedLikeLabels, readLabels } from './values/labels.js';

const PANELS = [
  ['run', 'Run'],
  ['layers', 'Layers'],
  ['node', 'Node'],
] as const;

/** Nodes and scopes are numbered anew for each summary. */
interface Place {
  summary: Summary;
  scope: number;
  selected?: NodeRef;
}

/** On a narrow screen the panel is above the graph, and only one of them is in sight. */
function bringIntoView(bench: HTMLElement, part: '.panel' | '.graph'): void {
  const [panel, graph] = ['.panel', '.graph'].map((each) =>
    bench.querySelector<HTMLElement>(each)!,
  );
  panel.scrollTop = part === '.panel' ? 0 : panel.scrollTop;
  if (panel.offsetTop === graph.offsetTop) return;
  const [target, focused] =
    part === '.panel' ? [panel, panel] : [graph, graph.querySelector<HTMLElement>('.frame')];
  focused?.focus({ preventScroll: true });
  target.scrollIntoView();
}

export function Workbench({ model, first }: { model: OpenModel; first: Summary }) {
  const [focus, setFocus] = useState<Focus>();
  const shown = useTask(() => focus && model.show(focus), [focus]);
  const summary = shown.value ?? first;
  const runs = useRuns(model, summary);
  const [labelsFile, setLabelsFile] = useState<File>();
  const read = useTask(() => labelsFile && readLabels(labelsFile), [labelsFile]);
  const labels = read.value ?? model.source.labels;
  const [panel, setPanel] = useState<(typeof PANELS)[number][0]>('run');
  const [place, setPlace] = useState<Place>({ summary, scope: 0 });
  const { scope, selected } = place.summary === summary ? place : { scope: 0, selected: undefined };

  const bench = useRef<HTMLDivElement>(null);
  const [wanted, setWanted] = useState<{ part: '.panel' | '.graph' }>();
  useLayoutEffect(() => wanted && bringIntoView(bench.current!, wanted.part), [wanted]);
  const reveal = (node: NodeRef) => {
    setPlace({ summary, scope: node.scope, selected: node });
    setWanted({ part: '.graph' });
  };
  const inspect = (node: NodeRef) => {
    reveal(node);
    setPanel('node');
    setWanted({ part: '.panel' });
  };

  // Any other file is taken for a model.
  const { handlers } = useFileDrop((dropped) => {
    const file = droppedData(dropped);
    if (!file) return false;
    const index = inputFor(
      file,
      summary.inputs.map(({ port }) => port),
    );
    if (index >= 0) runs.edit(index, withFile(file, summary.inputs[index].port), true);
    else if (isNamedLikeLabels(file.name)) setLabelsFile(file);
    else return false;
    setPanel('run');
    return true;
  });
  const times = runs.timing?.byBox;

  return (
    <div class="workbench" ref={bench} {...handlers}>
      <aside class="card panel" aria-label="Details" tabIndex={-1}>
        <Choice
          label="Panel"
          options={PANELS.filter(([each]) => each !== 'layers' || summary.layers.length > 0)}
          value={panel}
          onChange={setPanel}
        />
        <Problem error={shown.error} />
        <div class="stack" hidden={panel !== 'run'}>
          {summary.hint && <p class="hint">{summary.hint}</p>}
          {summary.lacksWeights && (
            <p class="notice" role="status">
              The graph is here, but not its weights. To run it, open the model’s whole folder.
            </p>
          )}
          <RunForm
            model={model}
            summary={summary}
            runs={runs}
            onSignature={(signature) => setFocus({ ...focus, signature })}
          />
          <Problem error={runs.error ?? read.error} />
          <Results
            model={model}
            runs={runs}
            labels={labels}
            onLabels={setLabelsFile}
            onPick={reveal}
          />
          {model.source.credit && <small>{model.source.credit}</small>}
        </div>
        {panel === 'layers' && <LayerList {...summary} selected={selected} onPick={inspect} />}
        {panel === 'node' && !selected && (
          <p class="empty">Pick a node to see its value, its shapes, its NodeDef and its OpDef.</p>
        )}
        {panel === 'node' && selected && (
          <Inspector
            model={model}
            node={selected}
            milliseconds={times?.node.get(selected.id)}
            onPick={inspect}
            onShowInGraph={() => reveal(selected)}
          >
            <NodeValue
              key={selected.id}
              model={model}
              node={selected}
              runs={runs}
              isRepeatable={summary.isRepeatable}
              labels={labels}
            />
          </Inspector>
        )}
      </aside>
      <GraphCard
        model={model}
        summary={summary}
        scope={scope}
        selected={selected}
        times={times}
        onScope={(id) => setPlace({ summary, scope: id, selected })}
        onPick={inspect}
      >
        <label class="check" title="Also draw the nodes that these outputs do not need">
          <input
            type="checkbox"
            checked={focus?.everything}
            onChange={() => setFocus({ ...focus, everything: !focus?.everything })}
          />
          Unused nodes
        </label>
      </GraphCard>
    </div>
  );
}
