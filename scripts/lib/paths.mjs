// Where the checkout, its outputs and the shared tool cache are.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = resolve(fileURLToPath(import.meta.url), '../../..');
export const distDir = join(root, 'dist');
export const generatedDir = join(root, 'js', 'generated');

/** Holds the toolchain and source dependencies for every checkout of this user. */
export const cacheDir = resolve(
  process.env.TENSORLOOM_CACHE ||
    join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tensorloom'),
);
