// A lesson's controls and pictures.

import { Problem } from '../shared/controls.js';
import { formatCount, plural } from '../shared/format.js';
import { LossChart, RowMap, Speed } from './charts.js';
import { Download } from './download.js';
import type { Plan } from './lesson.js';
import { Neighbours } from './neighbours.js';
import type { LessonControl } from './use-lesson.js';

function nextAction(lesson: LessonControl): [label: string, act?: () => void] {
  const restart = () => lesson.start(lesson.text);
  if (lesson.isStarting || !(lesson.plan || lesson.error)) return ['Starting…'];
  if (!lesson.plan || lesson.status === 'failed') return ['Try again', restart];
  if (lesson.status === 'done') return ['Train again', restart];
  return lesson.status === 'paused' ? ['Resume', lesson.resume] : ['Pause', lesson.pause];
}

function describeText({ wordCount: { all, different }, words }: Plan): string {
  const counts = `${plural(all, 'word')}, ${formatCount(different)} different`;
  return words.length < different
    ? `${counts}, ${formatCount(words.length)} with a vector`
    : counts;
}

/** One button does it all and is never removed or disabled, so it keeps the focus. */
function Transport({ lesson }: { lesson: LessonControl }) {
  const { plan, history, status, error } = lesson;
  const [label, act] = nextAction(lesson);
  const steps = plan?.steps ?? 1;
  const step = Math.min(history.at(-1)?.step ?? 0, steps);
  return (
    <div class="card padded transport">
      <button class="primary" aria-disabled={!act} onClick={act}>
        {label}
      </button>
      <div>
        {plan ? (
          <p class="row spread">
            <span class="facts">{describeText(plan)}</span>
            <span class="facts">
              {status === 'done' ? 'Done' : 'Step'} {formatCount(step)} of {formatCount(steps)}
            </span>
          </p>
        ) : (
          <p class="facts" role="status">
            {error ? 'Not started' : 'Reading the book…'}
          </p>
        )}
        <progress aria-label="Training" value={step} max={steps} />
      </div>
    </div>
  );
}

export function Dashboard({ lesson }: { lesson: LessonControl }) {
  const { source, plan, history, isRunning, error } = lesson;
  return (
    <>
      <Transport lesson={lesson} />
      <Problem error={error} />
      {plan && (
        <div class="dashboard">
          <LossChart plan={plan} history={history} />
          <Speed plan={plan} history={history} />
          <RowMap plan={plan} history={history} />
          <Neighbours source={source} plan={plan} history={history} isRunning={isRunning} />
          <Download source={source} word={plan.suggestions[0]} />
        </div>
      )}
    </>
  );
}
