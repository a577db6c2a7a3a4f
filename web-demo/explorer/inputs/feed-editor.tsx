// The field of one input.

import { useId } from 'preact/hooks';

import { Select, TextInput } from '../../shared/controls.js';
import { FileButton, useFileDrop } from '../../shared/files.js';
import { describeTensor, formatCount, formatShape } from '../../shared/format.js';
import { useTask } from '../../shared/use-task.js';
import type { OpenModel } from '../open-model.js';
import { droppedData } from '../picked-files.js';
import { isListOfLabels } from '../values/labels.js';
import { FILLS, fillsOf, READINGS, readingsOf, withFile, type Feed, type Port } from './feed.js';
import { PictureEditor } from './picture-editor.js';

const MAX_ROWS = 8;

const wordShape = (shape: number[]) =>
  ['a scalar', `a list of ${formatCount(shape[0])}`][shape.length] ?? formatShape(shape);

interface FeedEditorProps {
  model: OpenModel;
  port: Port;
  feed: Feed;
  suggested: Feed;
  /** `runs` if the change is whole, as a file or a stroke is and a keystroke is not. */
  onChange(change: Partial<Feed>, runs: boolean): void;
}

export function FeedEditor({ model, port, feed, suggested, onChange }: FeedEditorProps) {
  const { key } = port;
  const { fill, file, reading } = feed;
  const { value: checked, error } = useTask(
    () => model.call((api) => api.check(key, feed)),
    [port, feed],
  );
  const give = (given: File) => onChange(withFile(given, port), true);
  const { isOver, handlers } = useFileDrop((dropped) => {
    const data = droppedData(dropped);
    // The names of classes are no numbers, and must not take the input's place.
    if (!data || (port.dtype !== 'string' && isListOfLabels(data.name))) return false;
    give(data);
    return true;
  });
  const messageId = useId();
  const validity = { 'aria-invalid': !!error, 'aria-describedby': messageId };
  const isTyped = fill === 'values' || fill === 'text' || fill === 'example';
  const isPicture = fill === 'drawing' || (fill === 'file' && !!file && reading === 'picture');
  const isFilled = !isTyped && fill !== 'drawing' && fill !== 'file';

  return (
    <div
      class={isOver ? 'feed target' : 'feed'}
      role="group"
      aria-label={`Input ${key}`}
      {...handlers}
    >
      <div class="entry">
        <span class="name" title={key}>
          <bdi>{key}</bdi>
        </span>
        <small>{describeTensor(port)}</small>
      </div>
      <div class="row sources">
        <Select
          label={`Fill of ${key}`}
          options={fillsOf(port)}
          names={FILLS}
          value={fill}
          onChange={(chosen) => onChange({ fill: chosen }, false)}
        />
        {isFilled && (
          <TextInput
            class="mono grow"
            aria-label={`Shape of ${key}`}
            placeholder="scalar"
            value={feed.shape}
            onText={(shape) => onChange({ shape }, false)}
            {...validity}
          />
        )}
        {fill === 'file' && file && (
          <Select
            label={`Reading of ${key}`}
            options={[...new Set([...readingsOf(port), reading])]}
            names={READINGS}
            value={reading}
            onChange={(chosen) => onChange({ reading: chosen }, true)}
          />
        )}
        <FileButton
          class="file"
          text={fill === 'file' && file ? file.name : port.picture ? 'Picture or file…' : 'File…'}
          label={`File for ${key}`}
          onPick={([picked]) => give(picked)}
        />
      </div>
      {isTyped && (
        <textarea
          class={fill === 'text' ? undefined : 'mono'}
          aria-label={`${FILLS[fill]} of ${key}`}
          rows={Math.min(MAX_ROWS, feed[fill].split('\n', MAX_ROWS).length)}
          autocapitalize="off"
          spellcheck={false}
          value={feed[fill]}
          onInput={({ currentTarget }) => onChange({ [fill]: currentTarget.value }, false)}
          onKeyDown={(event) => {
            const submits =
              event.ctrlKey || event.metaKey || (fill === 'values' && !event.shiftKey);
            if (event.key !== 'Enter' || event.isComposing || !submits) return;
            event.preventDefault();
            event.currentTarget.form!.requestSubmit();
          }}
          {...validity}
        />
      )}
      {isPicture && (
        <PictureEditor
          port={port}
          feed={feed}
          preview={error ? undefined : checked?.preview}
          hasExampleStrokes={feed.strokes === suggested.strokes}
          onChange={onChange}
        />
      )}
      <small id={messageId} class={error && 'failure'} role="status">
        {error?.message ??
          (checked &&
            !isFilled &&
            [`Fed as ${wordShape(checked.shape)}.`, ...checked.notes].join(' '))}
      </small>
    </div>
  );
}
