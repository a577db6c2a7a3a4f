// The model explorer: choosing a model.

import type { TargetedEvent } from 'preact';
import { useRef, useState } from 'preact/hooks';

import { Intro, Problem } from '../shared/controls.js';
import { useTask } from '../shared/use-task.js';
import { explorer } from './link.js';
import { droppedSource, pickedSource } from './picked-files.js';
import { SAMPLES, type Source } from './samples.js';
import { Workbench } from './workbench.js';
import type { Focus } from './worker.js';

/** What to open. Files that were dropped have yet to be listed. */
interface Request {
  source: Source | Promise<Source | undefined>;
  focus: Focus;
  /** A run was just stopped, and is not to be started again. */
  wasStopped?: boolean;
}

let opened = 0;

async function open({ source: awaited, focus, wasStopped }: Request) {
  const key = ++opened;
  const source = await awaited;
  if (key !== opened) throw new Error('Another model was chosen.');
  if (!source) throw new Error('There are no files in that. Drop a model’s file or folder.');
  const summary = await explorer.call((api) => api.open(source, focus));
  return { key, source, focus, summary, runsAtOnce: !!source.feeds && !wasStopped };
}

function FileButton(props: { label: string; isFolder?: boolean; onPick(source: Source): void }) {
  const input = useRef<HTMLInputElement>(null);
  const onChange = ({ currentTarget }: TargetedEvent<HTMLInputElement>) => {
    const source = pickedSource(currentTarget.files!);
    // Or picking the same file again would be no change.
    currentTarget.value = '';
    if (source) props.onPick(source);
  };
  return (
    <>
      <button onClick={() => input.current!.click()}>{props.label}</button>
      <input
        ref={input}
        type="file"
        hidden
        multiple
        onChange={onChange}
        {...(props.isFolder && { webkitdirectory: true })}
      />
    </>
  );
}

export function Explorer() {
  const [request, setRequest] = useState<Request>({ source: SAMPLES[0], focus: {} });
  const [isDragging, setDragging] = useState(false);
  const { value: model, error, pending } = useTask(() => open(request), [request]);
  const choose = (source: Request['source']) => setRequest({ source, focus: {} });
  const sample = SAMPLES.indexOf(request.source as Source);

  return (
    <div
      class="view explorer"
      onDragOver={(event) => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        setDragging(true);
      }}
      onDragLeave={() => setDragging(false)}
      onDrop={(event) => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        setDragging(false);
        choose(droppedSource(event.dataTransfer));
      }}
    >
      <Intro
        title="Look inside a model"
        lead="Drop a SavedModel, a Keras or TFLite file, a frozen graph or a TensorFlow.js model here."
      >
        <select
          aria-label="Sample"
          value={sample}
          onChange={(event) => choose(SAMPLES[Number(event.currentTarget.value)])}
        >
          <option value={-1} hidden>
            Samples
          </option>
          {SAMPLES.map(({ name }, index) => (
            <option value={index}>{name}</option>
          ))}
        </select>
        <FileButton label="Open files" onPick={choose} />
        <FileButton label="Open folder" isFolder onPick={choose} />
      </Intro>
      <Problem error={pending ? undefined : error} />
      <div class="stage" aria-busy={pending}>
        {model && (
          <Workbench
            key={model.key}
            summary={model.summary}
            focus={model.focus}
            runsAtOnce={model.runsAtOnce}
            onRefocus={(focus) => setRequest({ source: model.source, focus })}
            onStop={() => {
              explorer.stop('The run was stopped.');
              setRequest({ source: model.source, focus: model.focus, wasStopped: true });
            }}
          />
        )}
        {(isDragging || pending) && (
          <p class={isDragging ? 'veil target' : 'veil'} role="status">
            {isDragging ? 'Drop to open' : 'Loading the model…'}
          </p>
        )}
      </div>
    </div>
  );
}
