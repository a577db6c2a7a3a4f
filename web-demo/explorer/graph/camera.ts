// Panning and zooming a drawing, by pointer or by program.

import { select } from 'd3-selection';
import { zoom, zoomIdentity, zoomTransform, type D3ZoomEvent } from 'd3-zoom';

import type { Box, Drawing } from './layout.js';

const MIN_SCALE = 0.05;
const MAX_SCALE = 2.5;
// Names cannot be read below this.
const LEGIBLE_SCALE = 0.85;
const MAX_FITTED_SCALE = 1.1;
// The buttons that lie over the foot of the frame.
const CONTROLS_HEIGHT = 28;

export class Camera {
  readonly #zoom = zoom<HTMLElement, unknown>()
    .scaleExtent([MIN_SCALE, MAX_SCALE])
    .clickDistance(4);
  readonly #selection;
  /** A fit that was asked for while the frame was hidden. */
  #awaitedFit: (() => void) | undefined;

  /** Moves `sheet` about within `frame`. */
  constructor(
    readonly frame: HTMLElement,
    sheet: HTMLElement,
  ) {
    this.#zoom.on('zoom', ({ transform: { x, y, k } }: D3ZoomEvent<HTMLElement, unknown>) => {
      sheet.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
    });
    this.#selection = select(frame).call(this.#zoom).on('dblclick.zoom', null);
    new ResizeObserver(() => this.#awaitedFit?.()).observe(frame);
  }

  zoomBy(factor: number): void {
    this.#zoom.scaleBy(this.#selection, factor);
  }

  /** Shows the whole drawing or, if `legibly` forbids that, its start. */
  fit(drawing: Drawing, { legibly = false } = {}): void {
    const { width, height, boxes } = drawing;
    const { clientWidth } = this.frame;
    const clientHeight = this.frame.clientHeight - CONTROLS_HEIGHT;
    this.#awaitedFit = clientWidth === 0 ? () => this.fit(drawing, { legibly }) : undefined;
    if (this.#awaitedFit) return;
    const whole = Math.min(clientWidth / width, clientHeight / height, MAX_FITTED_SCALE);
    const k = Math.max(whole, legibly ? LEGIBLE_SCALE : MIN_SCALE);
    const spare = clientWidth - width * k;
    const x =
      spare >= 0 ? spare / 2 : Math.min(0, Math.max(spare, clientWidth / 2 - boxes[0].x * k));
    const y = Math.max(0, (clientHeight - height * k) / 2);
    this.#zoom.transform(this.#selection, zoomIdentity.translate(x, y).scale(k));
  }

  /** Centres a box unless all of it is in sight. */
  reveal({ x, y, width, height }: Box): void {
    const transform = zoomTransform(this.frame);
    const [left, top] = transform.apply([x - width / 2, y - height / 2]);
    const [right, bottom] = transform.apply([x + width / 2, y + height / 2]);
    if (
      left >= 0 &&
      top >= 0 &&
      right <= this.frame.clientWidth &&
      bottom <= this.frame.clientHeight
    )
      return;
    this.#zoom.translateTo(this.#selection, x, y);
  }
}
