// Saves { w: 2 }, or a copy of MODEL, but is killed once so many files have been renamed or removed.
// Usage: node die-while-saving.mjs DESTINATION COUNT [MODEL]
import fs from 'node:fs/promises';

const [destination, count, model] = process.argv.slice(2);
let left = Number(count);
for (const name of ['rename', 'unlink']) {
  const change = fs[name];
  fs[name] = (...paths) => (left-- > 0 ? change(...paths) : process.kill(process.pid, 'SIGKILL'));
}

const tl = await import('tensorloom');
await tl.init();
if (model) await (await tl.loadModel(model)).save(destination);
else await tl.saveCheckpoint(destination, { w: tl.variable(2) });
