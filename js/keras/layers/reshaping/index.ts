export * from './margins.js';
export * from './reshape.js';
export * from './up-sampling.js';
