// Tells a GPU from a program that imitates one on the CPU.

// Not all of them say that they are a fallback. WARP is "Microsoft Basic Render Driver".
const SOFTWARE = /swiftshader|llvmpipe|lavapipe|softpipe|software|\bwarp\b|basic render/i;

/** The adapter is unknown for a device of the program's own. */
export function isHardware(device: GPUDevice, adapter: GPUAdapter | undefined): boolean {
  // Older browsers lack `adapterInfo`, and have the flag on the adapter.
  const info = (device.adapterInfo as GPUAdapterInfo | undefined) ?? adapter?.info;
  const flagged = [info, adapter as { isFallbackAdapter?: boolean } | undefined];
  const names = [info?.vendor, info?.architecture, info?.device, info?.description];
  return !flagged.some((each) => each?.isFallbackAdapter) && !SOFTWARE.test(names.join(' '));
}
