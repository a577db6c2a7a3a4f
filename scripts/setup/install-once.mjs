// Makes an installation into the shared cache safe against interruption and concurrent runs.
import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { progress } from '../lib/process.mjs';

// The lock is a symbolic link whose target is the owner's process id: one atomic step both takes
// the lock and says who holds it.
function lockOwner(lock) {
  try {
    return Number(readlinkSync(lock));
  } catch (error) {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  }
}

function tryLock(lock) {
  try {
    symlinkSync(String(process.pid), lock);
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return pid !== process.pid;
  } catch (error) {
    return error.code === 'EPERM';
  }
}

async function acquire(lock) {
  for (let attempt = 0; !tryLock(lock); attempt++) {
    const owner = lockOwner(lock);
    if (owner === undefined) continue;
    if (isRunning(owner)) {
      if (attempt === 0) progress(`waiting for process ${owner}, which holds ${basename(lock)}`);
      await sleep(500);
    } else {
      rmSync(lock, { force: true });
    }
  }
}

const unfinishedMarker = (folder) => `${folder}.unfinished`;

/** Whether `folder` exists and no installation into it is under way or was cut short. */
export function isInstalled(folder) {
  return existsSync(folder) && !existsSync(unfinishedMarker(folder));
}

/** Calls `install` to fill `folder` from nothing, unless it is already installed. */
export async function installOnce(folder, install) {
  if (isInstalled(folder)) return;
  const lock = `${folder}.lock`;
  mkdirSync(dirname(folder), { recursive: true });
  await acquire(lock);
  try {
    if (isInstalled(folder)) return;
    mkdirSync(unfinishedMarker(folder), { recursive: true });
    rmSync(folder, { recursive: true, force: true });
    await install();
    rmSync(unfinishedMarker(folder), { recursive: true });
  } finally {
    rmSync(lock, { force: true });
  }
}
