// Lets processes take turns with a folder.
import { mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { progress } from './process.mjs';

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

/** Calls `use` once no other process is using `folder` in this way. */
export async function withLock(folder, use) {
  const lock = `${folder}.lock`;
  mkdirSync(dirname(folder), { recursive: true });
  await acquire(lock);
  try {
    return await use();
  } finally {
    rmSync(lock, { force: true });
  }
}
