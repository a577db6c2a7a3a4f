// The small parts that every view uses.

import type { ComponentChildren, InputHTMLAttributes } from 'preact';
import { useId } from 'preact/hooks';

export function Intro(props: { title: string; lead: string; children?: ComponentChildren }) {
  return (
    <div class="intro">
      <div>
        <h1>{props.title}</h1>
        <p>{props.lead}</p>
      </div>
      {props.children && <div class="row">{props.children}</div>}
    </div>
  );
}

export function Card(props: { title: string; note?: string; children: ComponentChildren }) {
  return (
    <section class="card padded" aria-label={props.title}>
      <header class="card-title">
        <h2>{props.title}</h2>
        {props.note && <span>{props.note}</span>}
      </header>
      {props.children}
    </section>
  );
}

export function Problem({ error }: { error: Pick<Error, 'name' | 'message'> | undefined }) {
  if (!error) return null;
  return (
    <p class="problem" role="alert">
      {error.name !== 'Error' && <strong>{error.name}: </strong>}
      {error.message}
    </p>
  );
}

interface ChoiceProps<T> {
  label: string;
  /** Each value, with its label. */
  options: readonly (readonly [T, string])[];
  value: T;
  onChange(value: T): void;
}

/** Radio buttons that look like one switch. */
export function Choice<T>({ label, options, value, onChange }: ChoiceProps<T>) {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {options.map(([option, text]) => (
        <label>
          <input
            type="radio"
            name={name}
            checked={option === value}
            onChange={() => onChange(option)}
          />
          {text}
        </label>
      ))}
    </div>
  );
}

interface SelectProps<T extends string> extends Omit<ChoiceProps<T>, 'options'> {
  /** The values, or all their names by value. */
  options: readonly T[] | Record<T, string>;
  names?: Record<T, string>;
}

export function Select<T extends string>({ label, options, value, ...props }: SelectProps<T>) {
  const isList = Array.isArray(options);
  const names = isList ? props.names : (options as Record<T, string>);
  return (
    <select
      aria-label={label}
      title={label}
      value={value}
      onChange={(event) => props.onChange(event.currentTarget.value as T)}
    >
      {((isList ? options : Object.keys(options)) as T[]).map((option) => (
        <option value={option}>{names?.[option] ?? option}</option>
      ))}
    </select>
  );
}

type TextInputProps = InputHTMLAttributes<HTMLInputElement> & { onText(text: string): void };

/** An input whose text is taken as typed. */
export function TextInput({ onText, ...attributes }: TextInputProps) {
  return (
    <input
      autocapitalize="off"
      autocomplete="off"
      spellcheck={false}
      onInput={(event) => onText(event.currentTarget.value)}
      {...attributes}
    />
  );
}

const TOKEN =
  /("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\b(?:const|await|new|import|from)\b|(?<![\w.])-?\d[\d.e+-]*)/;

function tokenKind(token: string): string {
  return /^["']/.test(token) ? 'string' : /^[a-z]/.test(token) ? 'keyword' : 'number';
}

/** JavaScript or a protobuf's text form, lightly coloured. */
export function Code({ text, label }: { text: string; label: string }) {
  return (
    <pre tabIndex={0} role="group" aria-label={label}>
      {text
        .split(TOKEN)
        .map((part, at) => (at % 2 ? <span class={tokenKind(part)}>{part}</span> : part))}
    </pre>
  );
}

export function Meter({ share }: { share: number }) {
  return <span class="meter" style={{ '--share': share || 0 }} />;
}
