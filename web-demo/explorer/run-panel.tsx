// The panel that runs a model, and shows its outputs and where the time went.

import { useState } from 'preact/hooks';

import { Code, Meter, TextInput } from '../shared/controls.js';
import { formatTime, plural } from '../shared/format.js';
import type { NodeRef } from './describe.js';
import type { Feed } from './feeds.js';
import type { Focus, RunReport, Summary } from './worker.js';

export interface ModelProps {
  summary: Summary;
  focus: Focus;
  onRefocus(focus: Focus): void;
  onStop(): void;
}

const FILLS = { random: 'Random', ones: 'Ones', zeros: 'Zeros', json: 'JSON' };

function FeedEditor({
  feed,
  type,
  onChange,
}: {
  feed: Feed;
  type: string;
  onChange(feed: Feed): void;
}) {
  const field = feed.fill === 'json' ? 'json' : 'shape';
  return (
    <div class="feed">
      <div class="entry">
        <span class="name">
          <bdi>{feed.key}</bdi>
        </span>
        <small>{type}</small>
      </div>
      <select
        aria-label={`Fill of ${feed.key}`}
        value={feed.fill}
        onChange={(event) => onChange({ ...feed, fill: event.currentTarget.value as Feed['fill'] })}
      >
        {Object.entries(FILLS).map(([fill, label]) => (
          <option value={fill}>{label}</option>
        ))}
      </select>
      <TextInput
        class="mono"
        aria-label={`${field === 'json' ? 'Value' : 'Shape'} of ${feed.key}`}
        placeholder={field === 'json' ? '[[1, 2], [3, 4]]' : 'scalar'}
        value={feed[field]}
        onText={(text) => onChange({ ...feed, [field]: text })}
      />
    </div>
  );
}

export function RunForm(props: ModelProps & { isRunning: boolean; onRun(feeds: Feed[]): void }) {
  const { summary, focus, isRunning } = props;
  const [feeds, setFeeds] = useState(summary.inputs.map(({ feed }) => feed));
  const facts = [plural(summary.nodes, 'node'), plural(summary.opTypes, 'op')];
  if (summary.variables > 0) facts.push(plural(summary.variables, 'variable'));

  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isRunning) props.onRun(feeds);
      }}
    >
      <div class="row spread">
        <p class="facts">{facts.join(' · ')}</p>
        <label class="check" title="Also draw the nodes that these outputs do not need">
          <input
            type="checkbox"
            checked={focus.everything}
            onChange={() => props.onRefocus({ ...focus, everything: !focus.everything })}
          />
          Unused nodes
        </label>
      </div>
      {summary.signatures.length > 1 && (
        <select
          aria-label="Signature"
          value={summary.signature}
          onChange={(event) => props.onRefocus({ ...focus, signature: event.currentTarget.value })}
        >
          {summary.signatures.map((name) => (
            <option value={name}>{name}</option>
          ))}
        </select>
      )}
      <div class="feeds">
        {feeds.map((feed, index) => (
          <FeedEditor
            feed={feed}
            type={summary.inputs[index].type}
            onChange={(changed) => setFeeds(feeds.with(index, changed))}
          />
        ))}
      </div>
      <div class="row">
        <button class="primary grow" aria-disabled={isRunning}>
          {isRunning ? 'Running…' : 'Run'}
        </button>
        {isRunning && (
          <button type="button" onClick={props.onStop}>
            Stop
          </button>
        )}
      </div>
    </form>
  );
}

export function RunResults({ report, onPick }: { report: RunReport; onPick(node: NodeRef): void }) {
  const { outputs, slowest, milliseconds, runs } = report;
  return (
    <>
      <section class="outputs" aria-label="Outputs">
        {outputs.map(({ key, type, text }) => (
          <>
            <div class="entry">
              <span class="name">
                <bdi>{key}</bdi>
              </span>
              <small>{type}</small>
            </div>
            <Code label={key} text={text} />
          </>
        ))}
      </section>
      <section aria-label="Time by node">
        <div class="row spread">
          <h3>Time by node{runs > 1 && `, best of ${runs} runs`}</h3>
          <span class="tag warm" role="status">
            {formatTime(milliseconds)} in nodes
          </span>
        </div>
        {slowest.map(({ name, op, calls, milliseconds, node }) => (
          <button
            class="entry timed"
            title={`${name}: ${op}, ${plural(calls, 'call')}`}
            disabled={!node}
            onClick={() => onPick(node!)}
          >
            <span class="name">
              <bdi>{name}</bdi>
            </span>
            <small>
              {node && node.type !== op && 'fused · '}
              {formatTime(milliseconds)}
            </small>
            <Meter share={milliseconds / slowest[0].milliseconds} />
          </button>
        ))}
      </section>
    </>
  );
}
