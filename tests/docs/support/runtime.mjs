// What a page's program runs with.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { inspect } from 'node:util';

// The samples show a few digits.
const TOLERANCE = 5e-3;

let place;

export function reached(where) {
  place = where;
}

process.on('exit', (code) => code !== 0 && console.error(`The sample stopped at ${place}`));

export function reportError(error) {
  console.log(`${place}: ${error.message}`);
}

/** A GPU device would keep the process alive. */
export function finish() {
  process.exit(0);
}

// Every URL is answered from the working folder, by the end of its path.
globalThis.fetch = async (resource) => {
  const parts = new URL(resource.url ?? resource).pathname.split('/');
  for (let start = 1; start < parts.length; start++) {
    const body = await readFile(parts.slice(start).join('/')).catch(() => null);
    if (body) return new Response(body, { headers: { 'content-length': body.length } });
  }
  return new Response(null, { status: 404 });
};

function matches(actual, shown) {
  if (typeof actual?.array === 'function') return matches(actual.array(), shown);
  if (typeof shown === 'number' && typeof actual === 'number') {
    return Math.abs(actual - shown) <= TOLERANCE * Math.abs(shown) + 1e-6;
  }
  if (typeof shown !== 'object' || shown === null) return actual === shown;
  if (Array.isArray(shown) && actual?.length !== shown.length) return false;
  return Object.entries(shown).every(([key, value]) => matches(actual?.[key], value));
}

export function expectShown(actual, shown) {
  assert(matches(actual, shown), `The page shows ${inspect(shown)}, but got ${inspect(actual)}`);
}
