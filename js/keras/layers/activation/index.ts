export * from './activation.js';
export * from './rectifiers.js';
export * from './softmax.js';
