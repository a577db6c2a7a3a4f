// The panel that describes one node.

import { Code, Problem } from '../shared/controls.js';
import { formatTime } from '../shared/format.js';
import { useTask } from '../shared/use-task.js';
import type { NodeRef } from './describe.js';
import { explorer } from './link.js';

interface InspectorProps {
  node?: NodeRef;
  milliseconds?: number;
  onPick(node: NodeRef): void;
}

export function Inspector({ node, milliseconds, onPick }: InspectorProps) {
  const { value: details, error } = useTask(
    () => node && explorer.call((api) => api.describe(node.id)),
    [node?.id],
  );
  if (error) return <Problem error={error} />;
  if (!details)
    return <p class="empty">Pick a node to see its shapes, its NodeDef and its OpDef.</p>;

  const link = (target: NodeRef, note: string) => (
    <button class="entry" title={target.name} onClick={() => onPick(target)}>
      <span class="name">
        <bdi>{target.name}</bdi>
      </span>
      <small>{note}</small>
    </button>
  );
  const lists = {
    Inputs: details.inputs.map(({ node, note }) => link(node, note)),
    Outputs: details.outputs.map((type, index) => (
      <div class="entry">
        <span>:{index}</span>
        <small>{type}</small>
      </div>
    )),
    'Used by': details.consumers.map((user) => link(user, user.type)),
  };

  return (
    <div class="stack">
      <header class="node-title">
        <h2>{details.node.name}</h2>
        <span class="tag">{details.node.type}</span>
        {milliseconds !== undefined && <span class="tag warm">{formatTime(milliseconds)}</span>}
      </header>
      {Object.entries(lists)
        .filter(([, entries]) => entries.length > 0)
        .map(([title, entries]) => (
          <section aria-label={title}>
            <h3>{title}</h3>
            {entries}
          </section>
        ))}
      <details open>
        <summary>NodeDef</summary>
        <Code label="NodeDef" text={details.nodeDef} />
      </details>
      <details open>
        <summary>OpDef</summary>
        <Code label="OpDef" text={details.opDef} />
      </details>
    </div>
  );
}
