// The live pictures of training: loss, speed, and the rows that a step touches.

import { useId, useState } from 'preact/hooks';

import { Card, Meter } from '../shared/controls.js';
import { formatCount, plural } from '../shared/format.js';
import type { Plan, Progress } from './lesson.js';

export interface ChartProps {
  plan: Plan;
  history: readonly Progress[];
}

const LOSS_POINTS = 100;
const TICKS = 4;
// Of the row map: its width over its height, and how many earlier steps fade out in it.
const ASPECT = 2.4;
const TRAIL = 4;
// Keeps the squares of a small vocabulary small.
const MIN_COLUMNS = 16;

/** Averages the stretches that fall together, so that a slow machine gets no noisier a curve. */
function lossCurve({ plan, history }: ChartProps): { share: number; loss: number }[] {
  const bins = new Map<number, Progress[]>();
  for (const progress of history) {
    const bin = Math.ceil((progress.step / plan.steps) * LOSS_POINTS);
    if (!bins.get(bin)?.push(progress)) bins.set(bin, [progress]);
  }
  return Array.from(bins.values(), (bin) => ({
    share: Math.min(1, bin.at(-1)!.step / plan.steps),
    loss: bin.reduce((sum, { loss }) => sum + loss, 0) / bin.length,
  }));
}

export function LossChart({ plan, history }: ChartProps) {
  const curve = lossCurve({ plan, history });
  const losses = curve.length > 0 ? curve.map(({ loss }) => loss) : [0, 4];
  const low = Math.floor(Math.min(...losses) * 5) / 5;
  const high = Math.max(Math.ceil(Math.max(...losses) * 5) / 5, low + 0.2);
  const points = curve.map(({ share, loss }) => [share, (high - loss) / (high - low)]);
  const ticks = Array.from({ length: TICKS + 1 }, (_, at) => at / TICKS);
  return (
    <Card title="Loss" note={curve.at(-1)?.loss.toFixed(3)}>
      <div class="chart" role="img" aria-label="Loss by step">
        <div class="y-axis">
          {ticks.map((share) => (
            <span>{(high - share * (high - low)).toFixed(2)}</span>
          ))}
        </div>
        <svg viewBox="0 0 1 1" preserveAspectRatio="none">
          <path class="grid" d={ticks.map((y) => `M0 ${y}H1`).join('')} />
          {points.length > 0 && (
            <path class="area" d={`M${points[0][0]} 1L${points.join(' ')}V1z`} />
          )}
          <polyline points={points.join(' ')} />
        </svg>
        <div class="x-axis">
          <span>0</span>
          <span>{plural(plan.steps, 'step')}</span>
        </div>
      </div>
    </Card>
  );
}

export function Speed({ history }: ChartProps) {
  const { sparse = 0, dense = 0 } = history.at(-1)?.stepsPerSecond ?? {};
  const bar = (label: string, rate: number) => (
    <div class={`rate ${label.toLowerCase()}`}>
      <span>{label}</span>
      <strong>{rate ? formatCount(rate) : '–'}</strong>
      <Meter share={rate / Math.max(sparse, dense)} />
    </div>
  );
  return (
    <Card
      title="Steps per second"
      note={dense ? `${(sparse / dense).toFixed(1)}× with sparse gradients` : undefined}
    >
      {bar('Sparse', sparse)}
      {bar('Dense', dense)}
      <p class="hint">
        Both kinds take turns on the same tables and make the same update. A sparse gradient holds
        only the rows in the batch; a dense one holds every row.
      </p>
    </Card>
  );
}

export function RowMap({ plan: { words }, history }: ChartProps) {
  const [pointed, setPointed] = useState<number>();
  const pattern = useId();
  const columns = Math.max(MIN_COLUMNS, Math.ceil(Math.sqrt(words.length * ASPECT)));
  const lines = Math.ceil(words.length / columns);
  const squares = (rows: number[]) =>
    rows.map((row) => `M${row % columns} ${Math.floor(row / columns)}h.8v.8h-.8z`).join('');
  const touched = history.at(-1)?.rows.length ?? 0;
  const point = ({ offsetX, offsetY, currentTarget }: PointerEvent) => {
    const side = (currentTarget as SVGElement).clientWidth / columns;
    setPointed(Math.floor(offsetY / side) * columns + Math.floor(offsetX / side));
  };
  return (
    <Card
      title="Rows that a step touches"
      note={`${formatCount(touched)} of ${formatCount(words.length)}`}
    >
      <svg
        class="row-map"
        viewBox={`0 0 ${columns} ${lines}`}
        role="img"
        aria-label="The rows of the word table"
        onPointerMove={point}
        onPointerLeave={() => setPointed(undefined)}
      >
        <pattern id={pattern} width={1} height={1} patternUnits="userSpaceOnUse">
          <rect width={0.8} height={0.8} />
        </pattern>
        <path
          fill={`url(#${pattern})`}
          d={`M0 0H${columns}V${lines - 1}H${words.length - (lines - 1) * columns}v1H0z`}
        />
        {history
          .slice(-TRAIL)
          .reverse()
          .map(({ rows }, age) => (
            <path class="touched" d={squares(rows)} opacity={age === 0 ? 1 : 0.35 / age} />
          ))}
      </svg>
      <p class="hint">
        {pointed !== undefined && words[pointed]
          ? `Row ${pointed}: ${words[pointed]}`
          : 'A square for each word, the commonest first.'}
      </p>
    </Card>
  );
}
