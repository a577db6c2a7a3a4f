// Scores along a value's last axis, highest first.

import { useMemo } from 'preact/hooks';

import { Meter } from '../../shared/controls.js';
import { FirstFew } from '../../shared/first-few.js';
import { plural } from '../../shared/format.js';
import { fitLabels, type Labels } from './labels.js';
import { Stepper, useIndex } from './stepper.js';
import { isReal, numberAt, sizeOf, type Numbers, type Value } from './value.js';

const SHOWN_AT_FIRST = 5;

const classesIn = ({ shape }: Value) => shape.at(-1) ?? 0;

function scoresOf(value: Value, row: number): number[] {
  const length = classesIn(value);
  return Array.from({ length }, (_, index) => numberAt(value, row * length + index));
}

const areFractions = (scores: number[]) => scores.every((score) => score >= 0 && score <= 1);

/** Each quantized score may be half a level off, which over many classes is most of the sum. */
function addUpToOne(scores: number[], { dtype, quantization }: Value): boolean {
  const rounding = ((quantization?.scale ?? 0) * scores.length) / 2;
  const tolerance = rounding + (dtype.endsWith('16') ? 0.02 : 0.001);
  return areFractions(scores) && Math.abs(scores.reduce((sum, each) => sum + each) - 1) < tolerance;
}

export const canBeRanked = (value: Value) =>
  isReal(value.dtype) && classesIn(value) > 1 && sizeOf(value.shape) > 0;

export function looksLikeScores(name: string, value: Value, labels?: Labels): boolean {
  if (!value.dtype.includes('float') && !value.quantization) return false;
  if (value.shape.slice(1, -1).some((side) => side > 1)) return false;
  return (
    (!!labels && !!fitLabels(labels, classesIn(value))) ||
    /logit|prob/i.test(name) ||
    addUpToOne(scoresOf(value, 0), value)
  );
}

export function Ranking({ name, value, labels }: { name: string; value: Value; labels?: Labels }) {
  const classes = classesIn(value);
  const rows = sizeOf(value.shape) / classes;
  const [row, setRow] = useIndex(rows);
  const isWhole = value.dtype.includes('int') && !value.quantization;
  const { scores, exact, order, areShares, low, high } = useMemo(() => {
    const scores = scoresOf(value, row);
    // A number would round an int64.
    const exact = isWhole ? (value.data as Numbers).subarray(row * classes) : scores;
    const rank = (index: number) => (Number.isNaN(scores[index]) ? -Infinity : exact[index]);
    const order = [...scores.keys()].sort((a, b) => +(rank(b) > rank(a)) - +(rank(b) < rank(a)));
    const ends = [Math.min(0, scores[order.at(-1)!]), scores[order[0]]];
    const [low, high] = areFractions(scores) ? [0, 1] : ends;
    return { scores, exact, order, areShares: addUpToOne(scores, value), low, high };
  }, [value, row]);
  const names = labels && fitLabels(labels, classes);

  const printScore = (index: number) => {
    if (isWhole) return String(exact[index]);
    const score = scores[index];
    return areShares ? `${(100 * score).toFixed(1)}%` : Number(score.toPrecision(5));
  };
  const renderClass = (index: number) => (
    <div class="entry" role="listitem" title={`Class ${index}: ${exact[index]}`}>
      <bdi>{names?.[index] || `Class ${index}`}</bdi>
      <small>{printScore(index)}</small>
      <Meter share={(scores[index] - low) / (high - low)} />
    </div>
  );
  return (
    <>
      <div class="ranking" role="list" aria-label={`Ranking of ${name}`}>
        <FirstFew items={order} count={SHOWN_AT_FIRST} noun="classes" render={renderClass} />
      </div>
      <Stepper text="Row" owner={name} value={row} count={rows} onChange={setRow} />
      {labels && !names && (
        <p class="hint">
          “{labels.source}” has {plural(labels.names.length, 'label')}, but there are{' '}
          {plural(classes, 'score')}.
        </p>
      )}
    </>
  );
}
