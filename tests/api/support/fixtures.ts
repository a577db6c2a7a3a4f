// Reads tests/fixtures, which the scripts in scripts/tensorflow/ write.

import { readFileSync } from 'node:fs';

export const fixtureBytes = (path: string) =>
  readFileSync(new URL(`../../fixtures/${path}`, import.meta.url));

export const fixtureText = (path: string) => fixtureBytes(path).toString();
