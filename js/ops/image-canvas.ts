// Reads the pixels of whatever a canvas can draw, through one canvas that all calls share.

import { describeValue, invalidArgument, OpError } from '../base/errors.js';

/** Rows of red, green, blue and alpha, as in `ImageData`. */
export interface Rgba {
  readonly data: ArrayBufferView;
  readonly width: number;
  readonly height: number;
}

type Context = CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D;

// The decoder's limit too. Past their own, some browsers give zeros and no error.
const MAX_PIXELS = 2 ** 27;
// A 4K frame fits.
const MAX_IDLE_PIXELS = 2 ** 23;
const HAVE_CURRENT_DATA = 2;

let idle: Context | undefined;

export function notAPicture(source: unknown, cause?: unknown): OpError {
  return invalidArgument(
    'fromPixels takes an ImageData, ImageBitmap, <img>, <canvas>, OffscreenCanvas, <video> or ' +
      `VideoFrame, but got ${describeValue(source)}. For a file's bytes, use tl.image.decode`,
    { cause },
  );
}

const notReady = (message: string) => new OpError('FAILED_PRECONDITION', `fromPixels: ${message}`);

/** Goes by properties, since the classes of another frame are not this one's. */
function naturalSize(source: object): [width: number, height: number] {
  if ('naturalWidth' in source) {
    const { complete, naturalWidth, naturalHeight } = source as HTMLImageElement;
    if (!complete) throw notReady('the <img> has not loaded yet. `await img.decode()` first');
    if (!naturalWidth) throw notReady('the <img> has no source, or it failed to load');
    return [naturalWidth, naturalHeight];
  }
  if ('videoWidth' in source) {
    const { readyState, videoWidth, videoHeight } = source as HTMLVideoElement;
    if (readyState >= HAVE_CURRENT_DATA) return [videoWidth, videoHeight];
    throw notReady("the <video> has no frame yet. Wait for its 'loadeddata' event");
  }
  const { displayWidth, displayHeight, width, height } = source as VideoFrame & ImageBitmap;
  return [displayWidth ?? width, displayHeight ?? height];
}

function newContext(): Context | undefined {
  const settings = { willReadFrequently: true };
  const offscreen = globalThis.OffscreenCanvas && new OffscreenCanvas(1, 1);
  const context =
    offscreen?.getContext('2d', settings) ??
    globalThis.document?.createElement('canvas').getContext('2d', settings);
  return context as Context | undefined;
}

function explain(cause: unknown, source: object): OpError {
  const { name, message } = cause as Error;
  if (name === 'SecurityError') {
    const advice =
      'fromPixels may not read a picture from another origin. Its server must allow CORS, and its ' +
      "element needs crossOrigin = 'anonymous' before it loads";
    return new OpError('PERMISSION_DENIED', advice, { cause });
  }
  if (name === 'TypeError') return notAPicture(source, cause);
  const code = name === 'RangeError' ? 'RESOURCE_EXHAUSTED' : 'FAILED_PRECONDITION';
  return new OpError(code, `fromPixels cannot read the picture: ${message}`, { cause });
}

export function readThroughCanvas(source: object): Rgba {
  const [width, height] = naturalSize(source);
  if (!Number.isInteger(width) || !Number.isInteger(height)) throw notAPicture(source);
  if (!(width > 0 && height > 0)) throw notReady('the picture is empty, or has been closed');
  const tooLarge = (limit: string) =>
    new OpError('RESOURCE_EXHAUSTED', `The picture is ${width} by ${height} pixels, over ${limit}`);
  if (width * height > MAX_PIXELS) throw tooLarge(`the limit of ${MAX_PIXELS} pixels`);
  const context = idle ?? newContext();
  if (!context) {
    throw invalidArgument(
      'There is no canvas here, so fromPixels takes only { data, width, height }. ' +
        "For a file's bytes, use tl.image.decode",
    );
  }
  // A canvas that has drawn a forbidden picture can never be read again.
  idle = undefined;
  const { canvas } = context;
  const isResized = canvas.width !== width || canvas.height !== height;
  try {
    if (isResized) {
      Object.assign(canvas, { width, height });
      context.fillRect(0, 0, 1, 1);
      if (!context.getImageData(0, 0, 1, 1).data[3]) throw tooLarge("this browser's canvas limit");
    }
    context.clearRect(0, 0, width, height);
    context.drawImage(source as CanvasImageSource, 0, 0, width, height);
    const pixels = context.getImageData(0, 0, width, height);
    if (width * height <= MAX_IDLE_PIXELS) idle = context;
    return pixels;
  } catch (error) {
    throw error instanceof OpError ? error : explain(error, source);
  }
}
