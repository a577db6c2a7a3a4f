// The panel that describes one node.

import type { ComponentChildren } from 'preact';

import { Code, Problem } from '../../shared/controls.js';
import { FirstFew } from '../../shared/first-few.js';
import { formatTime } from '../../shared/format.js';
import { useTask } from '../../shared/use-task.js';
import type { OpenModel } from '../open-model.js';
import type { NodeRef } from './describe.js';

const SHOWN_AT_FIRST = 12;

interface InspectorProps {
  model: OpenModel;
  node: NodeRef;
  milliseconds?: number;
  onPick(node: NodeRef): void;
  onShowInGraph(): void;
  /** Its value. */
  children: ComponentChildren;
}

function Definition({ title, text }: { title: string; text?: string }) {
  if (!text) return null;
  return (
    <details open>
      <summary>{title}</summary>
      <Code label={title} text={text} />
    </details>
  );
}

export function Inspector({ model, node, milliseconds, onPick, ...props }: InspectorProps) {
  const { value: details, error } = useTask(
    () => model.call((api) => api.describe(node.id)),
    [node],
  );
  const link = ({ node: target, note }: { node: NodeRef; note: string }) => (
    <button class="entry" title={target.name} onClick={() => onPick(target)}>
      <span class="name">
        <bdi>{target.name}</bdi>
      </span>
      <small>{note}</small>
    </button>
  );
  const output = ([index, type]: [number, string]) => (
    <div class="entry">
      <span>:{index}</span>
      <small>{type}</small>
    </div>
  );
  const list = <T,>(title: string, items: T[], render: (item: T) => ComponentChildren) =>
    items.length > 0 && (
      <section aria-label={title}>
        <h3>{title}</h3>
        <FirstFew items={items} count={SHOWN_AT_FIRST} noun="entries" render={render} />
      </section>
    );

  return (
    <div class="stack">
      <header class="node-title">
        <h2>{node.name}</h2>
        <span class="tag">{node.type}</span>
        {milliseconds !== undefined && <span class="tag warm">{formatTime(milliseconds)}</span>}
        <button class="small when-stacked" onClick={props.onShowInGraph}>
          Show in the graph
        </button>
      </header>
      {props.children}
      <Problem error={error} />
      {details && (
        <>
          {list('Inputs', details.inputs, link)}
          {list('Outputs', [...details.outputs.entries()], output)}
          {list(
            'Used by',
            details.consumers.map((user) => ({ node: user, note: user.type })),
            link,
          )}
          <Definition title={`Layer ${details.layer?.name}`} text={details.layer?.settings} />
          <Definition title="NodeDef" text={details.nodeDef} />
          <Definition title="OpDef" text={details.opDef} />
        </>
      )}
    </div>
  );
}
