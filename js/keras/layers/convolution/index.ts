export * from './conv.js';
export * from './depthwise.js';
export * from './locally-connected.js';
export * from './transposed.js';
