// Sparse training: word vectors, learned live from a book or from pasted text.

import { useEffect, useState } from 'preact/hooks';

import { Card, Choice, Code, Intro, Problem } from '../shared/controls.js';
import { formatCount, plural } from '../shared/format.js';
import { useTask } from '../shared/use-task.js';
import { LossChart, RowMap, Speed } from './charts.js';
import { trainer } from './link.js';
import { Neighbours } from './neighbours.js';
import type { Plan, Progress } from './worker.js';

const TEXTS = [
  ['sample', 'Moby-Dick'],
  ['pasted', 'Your text'],
] as const;
const FOLDER = 'word_vectors';
const PYTHON = `model = tf.saved_model.load("${FOLDER}")
look_up = model.signatures["serving_default"]
look_up(words=tf.constant(["WORD"]))["vectors"]`;

async function download(): Promise<void> {
  const url = URL.createObjectURL(await trainer.call((api) => api.saveAsZip(FOLDER)));
  Object.assign(document.createElement('a'), { href: url, download: `${FOLDER}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

function Download({ word }: { word: string }) {
  const [error, setError] = useState<Error>();
  return (
    <Card title="Take it to TensorFlow" note="SavedModel">
      <div class="download">
        <Code label="Python" text={PYTHON.replace('WORD', word)} />
        <button onClick={() => download().then(() => setError(undefined), setError)}>
          Download {FOLDER}.zip
        </button>
      </div>
      <Problem error={error} />
    </Card>
  );
}

function Dashboard({
  plan,
  mayRun,
  onRestart,
}: {
  plan: Plan;
  mayRun: boolean;
  onRestart(): void;
}) {
  const [history, setHistory] = useState<readonly Progress[]>([]);
  const [isPaused, setPaused] = useState(false);
  const [error, setError] = useState<Error>();
  const step = Math.min(history.at(-1)?.step ?? 0, plan.steps);
  const isDone = step === plan.steps;
  const isRunning = !isPaused && !isDone && mayRun && !error;

  useEffect(() => {
    let isWanted = isRunning;
    const train = async () => {
      while (isWanted) {
        const progress = await trainer.call((api) => api.advance());
        setHistory((earlier) => [...earlier, progress]);
        if (progress.step >= plan.steps) return;
      }
    };
    train().catch(setError);
    return () => void (isWanted = false);
  }, [isRunning]);

  return (
    <>
      <div class="card padded transport">
        <button class="primary" onClick={isDone ? onRestart : () => setPaused(!isPaused)}>
          {isDone ? 'Train again' : isPaused ? 'Resume' : 'Pause'}
        </button>
        <div>
          <p class="row spread">
            <span class="facts">
              {plural(plan.tokens, 'word')}, {formatCount(plan.words.length)} different
            </span>
            <span class="facts">
              {isDone ? 'Done' : 'Step'} {formatCount(step)} of {formatCount(plan.steps)}
            </span>
          </p>
          <progress aria-label="Training" value={step} max={plan.steps} />
        </div>
      </div>
      <Problem error={error} />
      <div class="dashboard">
        <LossChart plan={plan} history={history} />
        <Speed plan={plan} history={history} />
        <RowMap plan={plan} history={history} />
        <Neighbours plan={plan} history={history} isRunning={isRunning} />
        <Download word={plan.suggestions[0]} />
      </div>
    </>
  );
}

let started = 0;

export function Training({ isShown }: { isShown: boolean }) {
  const [choice, setChoice] = useState<'sample' | 'pasted'>('sample');
  const [draft, setDraft] = useState('');
  const [request, setRequest] = useState<{ text?: string }>({});
  const {
    value: lesson,
    error,
    pending,
  } = useTask(
    async () => ({
      key: ++started,
      request,
      plan: await trainer.call((api) => api.start(request.text)),
    }),
    [request],
  );
  const choose = (chosen: typeof choice) => {
    setChoice(chosen);
    if (chosen === 'sample' && request.text !== undefined) setRequest({});
  };

  return (
    <div class="view training" aria-busy={pending}>
      <Intro
        title="Train word vectors, live"
        lead="Each step reads a few rows of a large table, so its gradient is sparse and only those rows are updated."
      >
        <Choice label="Text" options={TEXTS} value={choice} onChange={choose} />
      </Intro>
      {choice === 'pasted' && (
        <div class="card padded paste">
          <textarea
            aria-label="Text to learn from"
            placeholder="Paste a text. The longer, the better: a whole book is ideal."
            rows={4}
            value={draft}
            onInput={(event) => setDraft(event.currentTarget.value)}
          />
          <button onClick={() => setRequest({ text: draft })}>Train on this text</button>
        </div>
      )}
      <Problem error={error} />
      {lesson ? (
        <Dashboard
          key={lesson.key}
          plan={lesson.plan}
          mayRun={isShown && !pending}
          onRestart={() => setRequest({ ...lesson.request })}
        />
      ) : (
        pending && (
          <p class="empty" role="status">
            Reading the book…
          </p>
        )
      )}
    </div>
  );
}
