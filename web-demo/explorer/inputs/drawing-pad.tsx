// A square to draw on with a finger, a pen or a mouse.

import { useState } from 'preact/hooks';

import { PAD_SIDE, PEN_WIDTH } from './feed.js';

interface DrawingPadProps {
  label: string;
  strokes: string[];
  /** The strokes are only an example, which the visitor's first one replaces. */
  isExample: boolean;
  onChange(strokes: string[]): void;
}

function pointOf({ currentTarget, clientX, clientY }: PointerEvent): string {
  const { left, top, width } = (currentTarget as Element).getBoundingClientRect();
  const along = (offset: number) => Math.round((offset * PAD_SIDE) / width);
  return `${along(clientX - left)} ${along(clientY - top)}`;
}

export function DrawingPad({ label, strokes, isExample, onChange }: DrawingPadProps) {
  // Pointers move more often than the page is drawn, so the stroke is changed in place.
  const [pen] = useState<{ stroke?: string }>({});
  const [, redraw] = useState({});
  const setStroke = (stroke?: string) => {
    pen.stroke = stroke;
    redraw({});
  };
  const kept = isExample ? [] : strokes;
  const lift = ({ isPrimary }: PointerEvent) => {
    if (!isPrimary || !pen.stroke) return;
    onChange([...kept, pen.stroke]);
    setStroke(undefined);
  };
  return (
    <svg
      class="pad"
      role="img"
      aria-label={label}
      viewBox={`0 0 ${PAD_SIDE} ${PAD_SIDE}`}
      stroke-width={PEN_WIDTH}
      onPointerDown={(event) => {
        if (!event.isPrimary || event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        // A stroke of no length would leave no dot.
        setStroke(`M${pointOf(event)}h0.1`);
      }}
      onPointerMove={(event) => {
        if (event.isPrimary && pen.stroke) setStroke(`${pen.stroke}L${pointOf(event)}`);
      }}
      onPointerUp={lift}
      onPointerCancel={lift}
    >
      {(pen.stroke ? [...kept, pen.stroke] : strokes).map((stroke) => (
        <path d={stroke} />
      ))}
    </svg>
  );
}
