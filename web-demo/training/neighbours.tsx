// The nearest words to a few, kept up to date while training goes on.

import { useState } from 'preact/hooks';

import { Card, Meter, Problem, TextInput } from '../shared/controls.js';
import { useTask } from '../shared/use-task.js';
import type { ChartProps } from './charts.js';
import { trainer } from './link.js';

// Often enough to watch the lists settle, seldom enough to read them.
const STRETCHES_PER_UPDATE = 8;

export function Neighbours({ plan, history, isRunning }: ChartProps & { isRunning: boolean }) {
  const [typed, setTyped] = useState('');
  const words = [...new Set([typed.trim().toLowerCase(), ...plan.suggestions])]
    .filter(Boolean)
    .slice(0, plan.suggestions.length);
  const moment = isRunning ? Math.floor(history.length / STRETCHES_PER_UPDATE) : history;
  const { value: lists = [], error } = useTask(
    () => trainer.call((api) => api.neighbours(words)),
    [typed, moment],
  );

  return (
    <Card title="Nearest neighbours" note="by cosine">
      <TextInput
        aria-label="Word"
        placeholder="Type a word, or pick one below"
        value={typed}
        onText={setTyped}
      />
      <Problem error={error} />
      <div class="neighbours">
        {lists.map(([word, nearest], column) => (
          <section key={column} aria-label={word}>
            <h3>{word}</h3>
            {nearest.length === 0 && <p class="hint">Too rare in this text.</p>}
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
