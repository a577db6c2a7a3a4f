// The drawing of a model's graph, under the way to the open scope and a search.

import type { ComponentChildren } from 'preact';

import { Problem } from '../../shared/controls.js';
import { plural } from '../../shared/format.js';
import { useTask } from '../../shared/use-task.js';
import type { OpenModel } from '../open-model.js';
import type { Timing } from '../run/timing.js';
import type { Summary } from '../shown-model.js';
import type { NodeRef } from './describe.js';
import { GraphView } from './graph-view.js';
import type { Box } from './layout.js';
import { NodeSearch } from './node-search.js';

interface GraphCardProps {
  model: OpenModel;
  summary: Summary;
  scope: number;
  selected?: NodeRef;
  times?: Timing['byBox'];
  onScope(scope: number): void;
  onPick(node: NodeRef): void;
  /** The view's options. */
  children: ComponentChildren;
}

export function GraphCard({ model, summary, scope, onScope, onPick, ...props }: GraphCardProps) {
  const drawing = useTask(() => model.call((api) => api.draw(scope)), [scope, summary]);
  const trail = drawing.value?.trail ?? [];
  const activate = ({ kind, id }: Box) => {
    if (kind === 'scope') onScope(id);
    else void model.call((api) => api.locate(id)).then(onPick);
  };
  const facts = [plural(summary.nodes, 'node'), plural(summary.opTypes, 'op')];
  if (summary.variables > 0) facts.push(plural(summary.variables, 'variable'));

  return (
    <section class="card graph" aria-label="Graph" aria-busy={drawing.pending}>
      <div class="graph-bar">
        <nav class="trail" aria-label="Scopes">
          {trail.map(({ id, label }, depth) => (
            <button
              aria-current={depth === trail.length - 1 ? 'location' : undefined}
              onClick={() => onScope(id)}
            >
              {label}
            </button>
          ))}
        </nav>
        <NodeSearch
          model={model}
          summary={summary}
          onPick={(found) => (found.node ? onPick(found.node) : onScope(found.scope))}
        />
      </div>
      <Problem error={drawing.error} />
      {drawing.value && (
        <GraphView
          drawing={drawing.value}
          selected={props.selected}
          times={props.times}
          onActivate={activate}
          onLeave={() => onScope(trail.at(-2)?.id ?? 0)}
        />
      )}
      <div class="graph-bar foot">
        <p class="facts grow">{facts.join(' · ')}</p>
        {props.children}
      </div>
    </section>
  );
}
