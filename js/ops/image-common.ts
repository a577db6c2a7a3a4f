// The image functions that `tensorloom/lite` has.

export { cropAndResize, nonMaxSuppression, nonMaxSuppressionWithScores, resize } from './image.js';
export { decode, fromPixels, loadDecoder } from './image.js';
export type { DecodeOptions, FromPixelsOptions, PixelSource } from './image.js';
