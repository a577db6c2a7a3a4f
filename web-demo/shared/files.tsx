// Taking files from the visitor, and handing files and text back.

import type { TargetedEvent } from 'preact';
import { useRef, useState } from 'preact/hooks';

interface FileButtonProps {
  text: string;
  /** Says what the files are for, where `text` alone does not. */
  label?: string;
  takes?: 'file' | 'files' | 'folder';
  class?: string;
  onPick(files: File[]): void;
}

export function FileButton({ text, label, takes = 'file', onPick, ...rest }: FileButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  const onChange = ({ currentTarget }: TargetedEvent<HTMLInputElement>) => {
    const files = [...currentTarget.files!];
    // Or picking the same file again would be no change.
    currentTarget.value = '';
    if (files.length > 0) onPick(files);
  };
  return (
    <>
      <button type="button" aria-label={label} onClick={() => input.current!.click()} {...rest}>
        {text}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        multiple={takes !== 'file'}
        onChange={onChange}
        {...(takes === 'folder' && { webkitdirectory: true })}
      />
    </>
  );
}

export const hasFiles = ({ dataTransfer }: DragEvent) => !!dataTransfer?.types.includes('Files');

/**
 * Handlers for a place that files are dropped on. A drop for which `take` returns false is left to the
 * places around it.
 */
export function useFileDrop(take: (dropped: DataTransfer) => boolean) {
  const [isOver, setOver] = useState(false);
  const handlers = {
    onDragOver(event: DragEvent) {
      if (!hasFiles(event)) return;
      event.preventDefault();
      setOver(true);
    },
    onDragLeave: () => setOver(false),
    onDropCapture: () => setOver(false),
    onDrop(event: DragEvent) {
      if (!hasFiles(event) || !take(event.dataTransfer!)) return;
      event.preventDefault();
      event.stopPropagation();
    },
  };
  return { isOver, handlers };
}

/** Elsewhere the browser would open the file in the page's place, and a trained model would be lost. */
export function refuseStrayDrops(): void {
  const refuse = (event: DragEvent) => {
    if (!hasFiles(event) || event.defaultPrevented) return;
    event.preventDefault();
    event.dataTransfer!.dropEffect = 'none';
  };
  addEventListener('dragover', refuse);
  addEventListener('drop', refuse);
}

// A browser may not have begun to read a download's URL when the click returns.
const URL_LIFETIME_MILLISECONDS = 60_000;

export function download(file: File): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MILLISECONDS);
}

const OUTCOME_MILLISECONDS = 1500;

interface ActionProps {
  text: string;
  label: string;
  /** Stands for the text for a moment, once the action has succeeded. */
  done?: string;
  act(): unknown;
}

/** A small button that says so if its action fails. */
export function Action({ text, label, done, act }: ActionProps) {
  const [isDone, setDone] = useState(false);
  const [error, setError] = useState<Error>();
  const onClick = async () => {
    setError(undefined);
    try {
      await act();
      setDone(true);
      setTimeout(() => setDone(false), OUTCOME_MILLISECONDS);
    } catch (failure) {
      setError(failure as Error);
    }
  };
  return (
    <>
      <button type="button" class="small" aria-label={label} title={label} onClick={onClick}>
        {(isDone && done) || text}
      </button>
      {error && (
        <small class="failure" role="alert">
          {error.message}
        </small>
      )}
    </>
  );
}

export function CopyButton({ label, getText }: { label: string; getText(): string }) {
  const copy = () => {
    if (!isSecureContext) throw new Error('A browser copies only from a page served with HTTPS.');
    return navigator.clipboard.writeText(getText());
  };
  return <Action text="Copy" label={label} done="Copied" act={copy} />;
}
