export * from './concatenate.js';
export * from './dot.js';
export * from './elementwise.js';
