export type { AdaptData, Adapted } from './adapt.js';
export * from './numeric/normalization.js';
export * from './numeric/rescaling.js';
export type { Numbers } from './settings.js';
