// Gives Node the globals of WebGPU, which the peers expect. Import it before them.
import { create, globals } from 'webgpu';

Object.assign(globalThis, globals);
globalThis.navigator ??= { userAgent: 'Node' };
navigator.gpu = create([]);

export const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
if (!adapter) throw new Error('WebGPU has no adapter on this machine');
