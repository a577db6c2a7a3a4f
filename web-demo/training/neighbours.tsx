// The nearest words to a few, kept up to date while training goes on.

import { useState } from 'preact/hooks';

import { Card, Meter, Problem, TextInput } from '../shared/controls.js';
import { useTask } from '../shared/use-task.js';
import type { ChartProps } from './charts.js';
import { trainer } from './link.js';
import type { Source } from './worker.js';

// Often enough to watch the lists settle, seldom enough to read them.
const STRETCHES_PER_UPDATE = 8;

interface NeighboursProps extends ChartProps {
  source: Source;
  isRunning: boolean;
}

export function Neighbours({ source, plan, history, isRunning }: NeighboursProps) {
  const [typed, setTyped] = useState('');
  const moment = isRunning ? Math.floor(history.length / STRETCHES_PER_UPDATE) : history;
  const { value: columns = [], error } = useTask(
    () => trainer.call((api) => api.columns(source, typed)),
    [plan, typed, moment],
  );

  // Columns and buttons are matched by place, not by word, so the focus survives each update.
  return (
    <Card title="Nearest neighbours" note="by cosine">
      <TextInput
        aria-label="Word"
        dir="auto"
        placeholder="Type a word, or pick one below"
        value={typed}
        onText={setTyped}
      />
      <Problem error={error} />
      <div class="neighbours">
        {columns.map(({ word, nearest, reason }) => (
          <section aria-label={word}>
            <h3>{word}</h3>
            {reason && (
              <p class="hint" role="status">
                {reason}
              </p>
            )}
            {nearest.map(({ word, cosine }) => (
              <button class="entry timed" onClick={() => setTyped(word)}>
                <span>{word}</span>
                <small>{cosine.toFixed(2)}</small>
                <Meter share={cosine} />
              </button>
            ))}
          </section>
        ))}
      </div>
    </Card>
  );
}
