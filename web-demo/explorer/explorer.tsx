// The model explorer: choosing a model.

import { useRef, useState } from 'preact/hooks';

import { Intro, Problem } from '../shared/controls.js';
import { FileButton, useFileDrop } from '../shared/files.js';
import { useTask } from '../shared/use-task.js';
import { OpenModel } from './open-model.js';
import { droppedSource, pickedSource } from './picked-files.js';
import { SAMPLES, type Source } from './samples.js';
import { Workbench } from './workbench.js';

/** What to open. Files that were dropped have yet to be listed. */
interface Request {
  source: Source | Promise<Source>;
}

/** The model that is shown stays, and works, until another has opened. */
class Opener {
  #count = 0;
  #shown: OpenModel | undefined;
  #opening: OpenModel | undefined;

  async open({ source }: Request) {
    const key = ++this.#count;
    this.#shown?.stop();
    this.#opening?.close();
    const model = new OpenModel(await source);
    if (key === this.#count) this.#opening = model;
    else model.close();
    try {
      const summary = await model.open();
      this.#shown?.close();
      [this.#shown, this.#opening] = [model, undefined];
      return { key, model, summary };
    } catch (error) {
      model.close();
      throw error;
    }
  }
}

export function Explorer() {
  const opener = useRef(new Opener()).current;
  const [request, setRequest] = useState<Request>({ source: SAMPLES[0] });
  const { value: opened, error, pending } = useTask(() => opener.open(request), [request]);
  const [dismissed, setDismissed] = useState<Error>();
  const choose = (source: Request['source']) => setRequest({ source });
  const pick = (files: File[]) => choose(pickedSource(files));
  const { isOver, handlers } = useFileDrop((dropped) => {
    choose(droppedSource(dropped));
    return true;
  });
  const current = pending ? request.source : opened?.model.source;

  return (
    <div class={isOver ? 'view explorer target' : 'view explorer'} {...handlers}>
      <Intro
        title="Look inside a model, and run it"
        lead="Drop a SavedModel, a frozen graph, or a Keras, TFLite or TF.js model, zipped or not."
      >
        <select
          aria-label="Sample"
          value={SAMPLES.indexOf(current as Source)}
          onChange={(event) => choose(SAMPLES[Number(event.currentTarget.value)])}
        >
          <option value={-1} hidden>
            Samples
          </option>
          {SAMPLES.map(({ name }, index) => (
            <option value={index}>{name}</option>
          ))}
        </select>
        <FileButton text="Open files" takes="files" onPick={pick} />
        <FileButton text="Open folder" takes="folder" onPick={pick} />
      </Intro>
      {error && !pending && error !== dismissed && (
        <div class="row refusal">
          <Problem error={error} />
          <button class="small" onClick={() => setDismissed(error)}>
            Dismiss
          </button>
          {opened && error.message.includes('This is not a model') && (
            <small>An input goes on its field, and labels go on the outputs.</small>
          )}
        </div>
      )}
      <div class="stage" aria-busy={pending}>
        {opened && <Workbench key={opened.key} model={opened.model} first={opened.summary} />}
        {pending && (
          <p class="veil" role="status">
            Loading the model…
          </p>
        )}
      </div>
    </div>
  );
}
