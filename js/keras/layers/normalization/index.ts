export * from './batch.js';
export * from './by-example.js';
export * from './spectral.js';
