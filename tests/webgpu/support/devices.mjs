// Devices of the tests' own, to give to enableWebGPU.
import { gpu } from './adapter.mjs';

export const requestAdapter = () => gpu.requestAdapter();

/** It has WebGPU's default limits and no optional feature, as the least of phones does. */
export const defaultDevice = async () => (await requestAdapter()).requestDevice();

export const HARDWARE = { vendor: 'acme', architecture: 'mark-1', isFallbackAdapter: false };

/** Makes a device or an adapter report these properties in place of its own. */
export function posing(target, properties) {
  for (const [name, value] of Object.entries(properties)) {
    Object.defineProperty(target, name, { value });
  }
  return target;
}
