export * from './activity.js';
export * from './dropout.js';
export * from './noise.js';
