// Chooses one of several by its number.

import { useState } from 'preact/hooks';

import { formatCount } from '../../shared/format.js';

interface StepperProps {
  /** What is counted. */
  text: string;
  /** Of what. */
  owner: string;
  value: number;
  count: number;
  /** The number that stands for the first: 0 for an index, 1 for people's counting. */
  from?: 0 | 1;
  onChange(value: number): void;
}

export function Stepper({ text, owner, value, count, from = 0, onChange }: StepperProps) {
  // What is being typed need not be a choice yet.
  const [typed, setTyped] = useState<string>();
  if (count < 2) return null;
  const last = count - 1 + from;
  return (
    <label class="stepper">
      {text}
      <input
        type="number"
        aria-label={`${text} of ${owner}`}
        min={from}
        max={last}
        required
        value={typed ?? value + from}
        onInput={({ currentTarget: field }) => {
          setTyped(field.validity.valid ? undefined : field.value);
          if (field.validity.valid) onChange(field.valueAsNumber - from);
        }}
        onBlur={() => setTyped(undefined)}
      />
      {from ? `of ${formatCount(last)}` : `(0 to ${formatCount(last)})`}
    </label>
  );
}

/** A choice among `count`, which stays within it when a new value has fewer. */
export function useIndex(count: number): [number, (index: number) => void] {
  const [index, setIndex] = useState(0);
  return [Math.max(0, Math.min(index, count - 1)), setIndex];
}
