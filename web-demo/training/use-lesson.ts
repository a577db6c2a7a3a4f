// The page's side of a lesson: starts it, keeps it going, and remembers its progress.

import { useEffect, useState } from 'preact/hooks';

import type { Plan, Progress } from './lesson.js';
import { trainer } from './link.js';
import type { Source } from './worker.js';

interface State {
  /** The text and plan of the last start that succeeded. */
  text?: string;
  plan?: Plan;
  history: readonly Progress[];
  status: 'training' | 'paused' | 'done' | 'failed';
  error?: Error;
}

export type LessonControl = ReturnType<typeof useLesson>;

export function useLesson(source: Source, mayRun: boolean) {
  const [state, setState] = useState<State>({ history: [], status: 'training' });
  const [awaitedStarts, setAwaitedStarts] = useState(0);
  const { plan, status } = state;
  const isStarting = awaitedStarts > 0;
  const isRunning = mayRun && !isStarting && status === 'training';
  const change = (changes: Partial<State>) => setState((state) => ({ ...state, ...changes }));

  /** If this fails, the earlier model stays. */
  const start = (text?: string) => {
    change({ error: undefined });
    setAwaitedStarts((count) => count + 1);
    void trainer
      .call((api) => api.start(source, text))
      .then(
        (plan) => setState({ text, plan, history: [], status: 'training' }),
        (error: Error) => change({ error }),
      )
      .finally(() => setAwaitedStarts((count) => count - 1));
  };

  useEffect(() => {
    if (!plan) return;
    let isWanted = isRunning;
    const train = async () => {
      while (isWanted) {
        const progress = await trainer.call((api) => api.advance(source));
        const isDone = progress.step >= plan.steps;
        setState((state) => {
          if (state.plan !== plan) return state;
          const history = [...state.history, progress];
          return { ...state, history, status: isDone ? 'done' : state.status };
        });
        if (isDone) return;
      }
    };
    train().catch((error: Error) => change({ error, status: 'failed' }));
    return () => void (isWanted = false);
  }, [plan, isRunning]);

  return {
    ...state,
    source,
    isStarting,
    isRunning,
    start,
    pause: () => change({ status: 'paused' }),
    resume: () => change({ status: 'training' }),
  };
}
