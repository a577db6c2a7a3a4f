// Saves { w: 2 }, but is killed once so many files have been renamed or removed.
// Usage: node die-while-saving.mjs PREFIX COUNT
import fs from 'node:fs/promises';

const [prefix, count] = process.argv.slice(2);
let left = Number(count);
for (const name of ['rename', 'unlink']) {
  const change = fs[name];
  fs[name] = (...paths) => (left-- > 0 ? change(...paths) : process.kill(process.pid, 'SIGKILL'));
}

const tl = await import('tensorloom');
await tl.init();
await tl.saveCheckpoint(prefix, { w: tl.variable(2) });
