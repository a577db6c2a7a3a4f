// The image functions that `tensorloom/lite` has.

export { cropAndResize, nonMaxSuppression, nonMaxSuppressionWithScores, resize } from './image.js';
