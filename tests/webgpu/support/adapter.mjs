// Finds WebGPU for Node: SwiftShader from Chromium's folder, or with TENSORLOOM_GPU=real a real GPU.
import { existsSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import { enableWebGPU } from 'tensorloom/webgpu';

import { chromiumPath } from '../../browser/support/chromium.mjs';

if (process.env.TENSORLOOM_GPU !== 'real' && chromiumPath) {
  const driver = [dirname(realpathSync(chromiumPath)), '/usr/lib/chromium']
    .map((folder) => join(folder, 'vk_swiftshader_icd.json'))
    .find(existsSync);
  if (driver) process.env.VK_ICD_FILENAMES ??= driver;
  // Vulkan's loader complains without it.
  process.env.XDG_RUNTIME_DIR ??= tmpdir();
}

// SwiftShader takes a second to compile its own zeroing of 8 KB of workgroup memory. Dawn's is a loop.
const QUICK_ZEROING = 'disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension';

export const gpu = await import('webgpu').then(
  ({ create }) => create(process.env.TENSORLOOM_GPU === 'real' ? [] : [QUICK_ZEROING]),
  () => undefined,
);

/** Whether WebGPU is now enabled. In CI it must be. */
export const hasGpu = await enableWebGPU({ gpu }).then(
  () => true,
  (error) => {
    if (process.env.CI) throw error;
    return false;
  },
);
