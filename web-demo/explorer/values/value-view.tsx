// One value: as a ranking, a picture or its elements, with ways to take all of it away.

import { useMemo, useRef, useState } from 'preact/hooks';

import { Choice } from '../../shared/controls.js';
import { Action, CopyButton, download, FileButton } from '../../shared/files.js';
import { describeTensor } from '../../shared/format.js';
import type { OpenModel } from '../open-model.js';
import { Elements } from './elements.js';
import type { Labels } from './labels.js';
import { Picture } from './picture.js';
import { geometryOf, looksLikePicture } from './pixels.js';
import { printElements, textOf } from './print.js';
import { canBeRanked, looksLikeScores, Ranking } from './ranking.js';
import { hasElements, type Value } from './value.js';

type View = 'Ranked' | 'Picture' | 'Values';

interface ValueViewProps {
  model: OpenModel;
  name: string;
  value: Value;
  labels?: Labels;
  onLabels?(file: File): void;
}

function viewsOf(name: string, value: Value, labels?: Labels) {
  const geometry = geometryOf(value);
  const views: View[] = [];
  let likeliest: View = 'Values';
  if (canBeRanked(value)) {
    views.push('Ranked');
    if (looksLikeScores(name, value, labels)) likeliest = 'Ranked';
  }
  if (geometry) {
    views.push('Picture');
    if (looksLikePicture(value, geometry)) likeliest = 'Picture';
  }
  views.push('Values');
  return { geometry, views, likeliest };
}

/** One string is copied as it reads. */
function textToCopy(value: Value): string {
  const { data } = value;
  const text = Array.isArray(data) && data.length === 1 ? textOf(data[0]) : undefined;
  return text ?? printElements(value);
}

export function ValueView({ model, name, value, labels, onLabels }: ValueViewProps) {
  const { geometry, views, likeliest } = useMemo(
    () => viewsOf(name, value, labels),
    [name, value, labels],
  );
  const [chosen, setChosen] = useState<View>();
  const view = views.find((each) => each === chosen) ?? likeliest;
  const canvas = useRef<HTMLCanvasElement>(null);

  const stem = name.replace(/:0$/, '').replace(/[^\p{L}\p{M}\p{N}-]/gu, '_');
  const saver = (extension: string, make: () => Promise<unknown> | string) => (
    <Action
      text={`.${extension}`}
      label={`Download ${name} as .${extension}`}
      act={async () => download(new File([(await make()) as BlobPart], `${stem}.${extension}`))}
    />
  );
  const { quantization: levels } = value;

  return (
    <section class="value" aria-label={`Value of ${name}`}>
      <div class="entry">
        <span class="name" title={name}>
          <bdi>{name}</bdi>
        </span>
        <small>{describeTensor(value)}</small>
      </div>
      {!hasElements(value.dtype) && <p class="hint">It is a handle, and has no elements.</p>}
      {view === 'Ranked' && <Ranking name={name} value={value} labels={labels} />}
      {view === 'Picture' && (
        <Picture name={name} value={value} geometry={geometry!} canvas={canvas} />
      )}
      {hasElements(value.dtype) && view === 'Values' && <Elements name={name} value={value} />}
      {levels && view === 'Values' && (
        <p class="hint">
          A level q stands for {Number(levels.scale.toPrecision(7))} × (q{' '}
          {levels.zeroPoint < 0 ? '+' : '−'} {Math.abs(levels.zeroPoint)}).
        </p>
      )}
      {hasElements(value.dtype) && (
        <div class="row tools">
          {views.length > 1 && (
            <Choice
              label={`View of ${name}`}
              options={views.map((each) => [each, each] as const)}
              value={view}
              onChange={setChosen}
            />
          )}
          {view === 'Ranked' && onLabels && (
            <FileButton
              class="small"
              text="Labels"
              label={`Labels for ${name}`}
              onPick={([file]) => onLabels(file)}
            />
          )}
          <CopyButton label={`Copy ${name}`} getText={() => textToCopy(value)} />
          {saver('json', () => `${printElements(value)}\n`)}
          {saver('npy', () => model.call((api) => api.toNpy(value)))}
          {view === 'Picture' &&
            saver('png', () => new Promise((resolve) => canvas.current!.toBlob(resolve)))}
        </div>
      )}
    </section>
  );
}
