// Finds WebGPU for Node: SwiftShader from Chromium's folder, or with TENSORLOOM_GPU=real a real GPU.
import { existsSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import { enableWebGPU } from 'tensorloom/webgpu';

import { findGpu } from '../../../js/platform/node.ts';
import { chromiumPath } from '../../browser/support/chromium.mjs';

if (process.env.TENSORLOOM_GPU !== 'real' && chromiumPath) {
  const driver = [dirname(realpathSync(chromiumPath)), '/usr/lib/chromium']
    .map((folder) => join(folder, 'vk_swiftshader_icd.json'))
    .find(existsSync);
  if (driver) process.env.VK_ICD_FILENAMES ??= driver;
  // Vulkan's loader complains without it.
  process.env.XDG_RUNTIME_DIR ??= tmpdir();
}

/** For tests that make devices of their own. */
export const gpu = await findGpu().catch(() => undefined);

/** Whether WebGPU is now enabled. In CI it must be. */
export const hasGpu = await enableWebGPU().then(
  () => true,
  (error) => {
    if (process.env.CI) throw error;
    return false;
  },
);
