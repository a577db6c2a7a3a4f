// Starts the machine's Chromium, headless, with WebGPU in software.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const SOFTWARE_WEBGPU = [
  '--enable-unsafe-webgpu',
  '--use-webgpu-adapter=swiftshader',
  // SwiftShader is slow to compile its own zeroing of workgroup memory.
  '--disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension',
];

/** The program's path, or undefined if there is none. */
export const chromiumPath =
  process.env.TENSORLOOM_CHROMIUM ??
  process.env.PATH.split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find(existsSync);

if (!chromiumPath && process.env.CI)
  throw new Error('CI must not skip the tests that need Chromium');

export function launchChromium(args = SOFTWARE_WEBGPU) {
  return chromium.launch({
    executablePath: chromiumPath,
    args: [
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      ...args,
    ],
  });
}
