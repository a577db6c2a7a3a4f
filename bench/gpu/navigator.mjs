// Gives Node the globals of WebGPU, which the peers expect. Import it before them.
import { create, globals } from 'webgpu';

Object.assign(globalThis, globals);
globalThis.navigator ??= { userAgent: 'Node' };
navigator.gpu = create([]);

// Every library's device has all of the adapter's limits and features, whatever it asks for.
const { requestDevice } = globals.GPUAdapter.prototype;
globals.GPUAdapter.prototype.requestDevice = function (descriptor) {
  const requiredLimits = {};
  for (const name in this.limits) requiredLimits[name] = this.limits[name];
  const requiredFeatures = [...this.features];
  return requestDevice.call(this, { ...descriptor, requiredLimits, requiredFeatures });
};

export const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
if (!adapter) throw new Error('WebGPU has no adapter on this machine');

export const isSoftware = adapter.info.isFallbackAdapter;

/** The dispatches that any library makes while `call` runs. */
export async function countDispatches(call) {
  const { prototype } = globals.GPUComputePassEncoder;
  const { dispatchWorkgroups, dispatchWorkgroupsIndirect } = prototype;
  const methods = { dispatchWorkgroups, dispatchWorkgroupsIndirect };
  let count = 0;
  for (const [name, method] of Object.entries(methods)) {
    prototype[name] = function (...args) {
      count++;
      return method.apply(this, args);
    };
  }
  await call().finally(() => Object.assign(prototype, methods));
  return count;
}
