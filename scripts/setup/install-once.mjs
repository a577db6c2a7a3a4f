// Makes an installation into the shared cache safe against interruption and concurrent runs.
import { existsSync, mkdirSync, rmSync } from 'node:fs';

import { withLock } from '../lib/lock.mjs';

const unfinishedMarker = (folder) => `${folder}.unfinished`;

/** Whether `folder` exists and no installation into it is under way or was cut short. */
export function isInstalled(folder) {
  return existsSync(folder) && !existsSync(unfinishedMarker(folder));
}

/** Calls `install` to fill `folder` from nothing, unless it is already installed. */
export async function installOnce(folder, install) {
  if (isInstalled(folder)) return;
  await withLock(folder, async () => {
    if (isInstalled(folder)) return;
    mkdirSync(unfinishedMarker(folder), { recursive: true });
    rmSync(folder, { recursive: true, force: true });
    await install();
    rmSync(unfinishedMarker(folder), { recursive: true });
  });
}
