// Draws one scope: buttons for its members, over an SVG of its edges.

import type { Point } from '@dagrejs/dagre';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import { Meter } from '../../shared/controls.js';
import { formatTime } from '../../shared/format.js';
import { Camera } from './camera.js';
import type { NodeRef } from './describe.js';
import type { Box, Drawing } from './layout.js';
import type { Timing } from '../run/timing.js';

interface GraphViewProps {
  drawing: Drawing;
  selected?: NodeRef;
  times?: Timing['byBox'];
  onActivate(box: Box): void;
  /** Asks for the scope around this one. */
  onLeave(): void;
}

const ZOOM_STEP = 1.3;

const FAMILIES = [
  ['input', /^Placeholder/],
  ['product', /MatMul|Dense|Conv|Einsum|LSTM|GRU/],
  ['activation', /Relu|Elu|Selu|Sigmoid|Tanh|Softmax|Softplus|Erf|Pool|Norm/],
  ['control', /While|If$|Case|Call|Switch|Merge|Enter|Exit|NextIteration|LoopCond|NoOp|Assert/],
] as const;

const DIRECTIONS: Record<string, Point | undefined> = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};

/** The nearest box in a direction, with a step sideways counting double. */
function neighbour(boxes: Box[], from: Box, direction: Point): Box | undefined {
  const ahead = ({ x, y }: Box) => (x - from.x) * direction.x + (y - from.y) * direction.y;
  const aside = ({ x, y }: Box) =>
    Math.abs((x - from.x) * direction.y + (y - from.y) * direction.x);
  const cost = (box: Box) => ahead(box) + 2 * aside(box);
  return boxes.filter((box) => ahead(box) > 1).sort((a, b) => cost(a) - cost(b))[0];
}

/** A path along the points, with rounded corners. */
function curve([start, ...rest]: Point[]): string {
  const bends = rest.slice(0, -1).map(({ x, y }, at) => {
    const next = rest[at + 1];
    const share = at === rest.length - 2 ? 1 : 0.5;
    return `Q${x} ${y} ${x + (next.x - x) * share} ${y + (next.y - y) * share}`;
  });
  return `M${start.x} ${start.y}${bends.join('') || `L${rest[0].x} ${rest[0].y}`}`;
}

function Edges({ drawing: { width, height, edges } }: { drawing: Drawing }) {
  return (
    <svg width={width} height={height} aria-hidden="true">
      <marker
        id="arrow"
        viewBox="0 0 8 8"
        refX={8}
        refY={4}
        markerWidth={5}
        markerHeight={5}
        orient="auto"
      >
        <path d="M0 0L8 4L0 8z" />
      </marker>
      {edges.map(({ points, isControl, isStraight }) => (
        <path
          class={`edge${isControl ? ' control' : ''}${isStraight ? ' straight' : ''}`}
          d={curve(points)}
          marker-end="url(#arrow)"
        />
      ))}
      {edges.map(
        ({ label }) =>
          label && (
            <text x={label.x} y={label.y}>
              {label.text}
            </text>
          ),
      )}
    </svg>
  );
}

export function GraphView({ drawing, selected, times, onActivate, onLeave }: GraphViewProps) {
  const { boxes, trail } = drawing;
  const frame = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const camera = useRef<Camera>(null);
  const lastTrail = useRef(trail);
  // The graph is one stop for the Tab key, and arrows move within it.
  const [current, setCurrent] = useState<Box>();
  const selectedBox = boxes.find(({ kind, id }) => kind === 'node' && id === selected?.drawn);
  const focus = (box: Box) =>
    sheet.current!.querySelectorAll('button')[boxes.indexOf(box)]?.focus({ preventScroll: true });

  useLayoutEffect(() => {
    camera.current ??= new Camera(frame.current!, sheet.current!);
    camera.current.fit(drawing, { legibly: true });
    const cameFrom = lastTrail.current[trail.length]?.id;
    const start = boxes.find(({ kind, id }) => kind === 'scope' && id === cameFrom) ?? selectedBox;
    lastTrail.current = trail;
    setCurrent(start ?? boxes[0]);
    if (start) camera.current.reveal(start);
    if (frame.current!.contains(document.activeElement)) focus(start ?? boxes[0]);
  }, [drawing]);

  useLayoutEffect(() => {
    if (!selectedBox) return;
    setCurrent(selectedBox);
    camera.current!.reveal(selectedBox);
  }, [selected]);

  // Focus waits on the frame while one scope's buttons give way to another's.
  const change = (go: () => void) => {
    frame.current!.focus({ preventScroll: true });
    go();
  };
  const shortcuts: Record<string, (() => void) | undefined> = {
    Escape: () => trail.length > 1 && change(onLeave),
    '+': () => camera.current!.zoomBy(ZOOM_STEP),
    '=': () => camera.current!.zoomBy(ZOOM_STEP),
    '-': () => camera.current!.zoomBy(1 / ZOOM_STEP),
    '0': () => camera.current!.fit(drawing),
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const [direction, shortcut] = [DIRECTIONS[event.key], shortcuts[event.key]];
    if (!(direction || shortcut) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (direction && current) focus(neighbour(boxes, current, direction) ?? current);
    shortcut?.();
  };

  const timeOf = ({ kind, id }: Box) => (kind === 'outside' ? undefined : times?.[kind].get(id));
  const longest = Math.max(...boxes.map((box) => timeOf(box) ?? 0));

  const renderBox = (box: Box) => {
    const { kind, id, label, caption, x, y, width, height } = box;
    const time = timeOf(box);
    return (
      <button
        key={`${kind} ${id}`}
        class={`box ${kind}`}
        data-family={
          kind === 'outside' ? undefined : FAMILIES.find(([, ops]) => ops.test(caption))?.[0]
        }
        style={{
          left: `${x - width / 2}px`,
          top: `${y - height / 2}px`,
          width: `${width}px`,
          height: `${height}px`,
        }}
        title={label}
        tabIndex={box === current ? 0 : -1}
        aria-current={box === selectedBox}
        onFocus={({ currentTarget }) => {
          setCurrent(box);
          if (currentTarget.matches(':focus-visible')) camera.current!.reveal(box);
        }}
        onClick={() => (kind === 'node' ? onActivate(box) : change(() => onActivate(box)))}
      >
        <strong>{label}</strong>
        {kind !== 'outside' && <small>{caption}</small>}
        {time !== undefined && <small class="time">{formatTime(time)}</small>}
        {time !== undefined && <Meter share={time / longest} />}
      </button>
    );
  };

  return (
    <div class="graph-view">
      <div class="frame" ref={frame} tabIndex={-1} onKeyDown={onKeyDown}>
        <div class="sheet" ref={sheet}>
          <Edges drawing={drawing} />
          {boxes.map(renderBox)}
        </div>
      </div>
      <p class="keys wide-only">
        <span>
          <kbd>Arrows</kbd> move
        </span>
        <span>
          <kbd>Enter</kbd> opens
        </span>
        <span>
          <kbd>Esc</kbd> goes up
        </span>
      </p>
      <div class="zoom">
        <button aria-label="Zoom in" onClick={shortcuts['+']}>
          +
        </button>
        <button aria-label="Zoom out" onClick={shortcuts['-']}>
          −
        </button>
        <button onClick={shortcuts['0']}>Fit</button>
      </div>
    </div>
  );
}
