export * from './adaptive.js';
export * from './global.js';
export * from './windowed.js';
