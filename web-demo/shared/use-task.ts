// The state of asynchronous work, for a component.

import { useLayoutEffect, useRef, useState } from 'preact/hooks';

export interface Task<T> {
  /** The last result, which stays while a newer one is awaited or has failed. */
  value?: T;
  error?: Error;
  pending: boolean;
}

/** Calls `work` whenever `inputs` change. An answer that a later one has overtaken is dropped. */
export function useTask<T>(work: () => Promise<T> | undefined, inputs: unknown[]): Task<T> {
  const [state, setState] = useState<Omit<Task<T>, 'pending'> & { inputs?: unknown[] }>({});
  const turns = useRef({ asked: 0, answered: 0 }).current;
  useLayoutEffect(() => {
    const turn = ++turns.asked;
    const settle = (outcome: { value?: T; error?: Error }) => {
      if (turn < turns.answered) return;
      turns.answered = turn;
      setState(({ value }) => ({ value, ...outcome, inputs }));
    };
    Promise.resolve(work()).then(
      (value) => settle({ value }),
      (error: Error) => settle({ error }),
    );
  }, inputs);
  const pending = inputs.some((input, index) => !state.inputs || input !== state.inputs[index]);
  return { value: state.value, error: state.error, pending };
}
