// Makes a save fail at a chosen one of its changes to the disk.

import fs from 'node:fs/promises';

import { vi } from 'vitest';

const CHANGES = ['mkdir', 'writeFile', 'link', 'rename', 'unlink', 'rm'] as const;

/** A `'hiccup'` fails one change. A `'death'` fails the rest too, so nothing is cleaned up. */
export type Fault = 'hiccup' | 'death';

/** Runs `save`, letting `count` changes through. Says whether it met the fault, and how it ended. */
export async function saveWithFault(fault: Fault, count: number, save: () => Promise<unknown>) {
  let made = 0;
  const spies = CHANGES.map((name) => {
    const change = fs[name] as (...args: unknown[]) => Promise<never>;
    return vi.spyOn(fs, name).mockImplementation(async (...args: unknown[]) => {
      const fails = fault === 'death' ? made++ >= count : made++ === count;
      if (fails) throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
      return change(...args);
    });
  });
  try {
    const isSaved = await save().then(
      () => true,
      (error) => {
        if (error.code !== 'RESOURCE_EXHAUSTED') throw error;
        return false;
      },
    );
    return { isSaved, metFault: made > count };
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}
