// Reads tests/fixtures, which the scripts in scripts/tensorflow/ write.

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

export const fixtureBytes = (path: string) =>
  readFileSync(new URL(`../../fixtures/${path}`, import.meta.url));

export const fixtureText = (path: string) => fixtureBytes(path).toString();

/** The lines of a .jsonl.gz file. */
export function packedCases<Case>(path: string): Case[] {
  const lines = gunzipSync(fixtureBytes(path)).toString().trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}
