// Sparse training: word vectors, learned live from a book or from pasted text.

import { useEffect, useState } from 'preact/hooks';

import { Choice, Intro, Problem } from '../shared/controls.js';
import { Dashboard } from './dashboard.js';
import { useLesson } from './use-lesson.js';
import type { Source } from './worker.js';

const TEXTS = [
  ['sample', 'Moby-Dick'],
  ['pasted', 'Your text'],
] as const;

export function Training({ isShown }: { isShown: boolean }) {
  const [source, setSource] = useState<Source>('sample');
  const [draft, setDraft] = useState('');
  const sample = useLesson('sample', isShown && source === 'sample');
  const pasted = useLesson('pasted', isShown && source === 'pasted');
  useEffect(() => sample.start(), []);

  return (
    <div class="view training" aria-busy={{ sample, pasted }[source].isStarting}>
      <Intro
        title="Train word vectors, live"
        lead="Each step reads a few rows of a large table, so its gradient is sparse and only those rows are updated."
      >
        <Choice label="Text" options={TEXTS} value={source} onChange={setSource} />
      </Intro>
      <div class="stack" hidden={source !== 'sample'}>
        <Dashboard lesson={sample} />
      </div>
      <div class="stack" hidden={source !== 'pasted'}>
        <div class="card padded paste">
          <textarea
            aria-label="Text to learn from"
            placeholder="Paste a text in any language. The longer, the better: a whole book is ideal."
            dir="auto"
            rows={4}
            value={draft}
            onInput={(event) => setDraft(event.currentTarget.value)}
          />
          <button onClick={() => pasted.start(draft)}>Train on this text</button>
        </div>
        {pasted.plan ? <Dashboard lesson={pasted} /> : <Problem error={pasted.error} />}
        {!pasted.plan && pasted.isStarting && (
          <p class="empty" role="status">
            Reading the text…
          </p>
        )}
      </div>
    </div>
  );
}
