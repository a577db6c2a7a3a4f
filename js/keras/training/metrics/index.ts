// `tl.keras.metrics`

export * from './auc.js';
export * from './class-scores.js';
export * from './means.js';
export { Metric, type MetricOptions } from './metric.js';
export * from './overlaps.js';
export * from './rates.js';
export * from './regression.js';
