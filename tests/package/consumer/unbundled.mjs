// Imports the package from the folder `?from=`, in the page or, with `&worker`, in a worker.
import { exercise } from './exercise.mjs';
import { report, resultOf } from './report.mjs';

const query = new URLSearchParams(location.search);

async function run() {
  const tl = await import(`${query.get('from')}/index.browser.js`);
  return exercise(tl, await import(`${query.get('from')}/webgpu.browser.js`));
}

if (!globalThis.document) {
  run().then(postMessage, (error) => postMessage({ error: error.message }));
} else if (query.has('worker')) {
  report(resultOf(new Worker(import.meta.url + location.search, { type: 'module' })));
} else {
  report(run());
}
