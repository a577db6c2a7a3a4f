// Runs suites in a page of headless Chromium. They are served as they are, beside bundles of the
// packages that they import.
import { join } from 'node:path';

import { build } from 'esbuild';

import { writeText } from '../../scripts/lib/files.mjs';
import { root } from '../../scripts/lib/paths.mjs';
import { launchChromium } from '../../tests/browser/support/chromium.mjs';
import { ISOLATED, serve } from '../../tests/browser/support/server.mjs';

const FOLDER = 'build/bench';
const ONNX_SCHEMA = 'node_modules/onnxruntime-web/lib/onnxjs/ort-schema/protobuf/onnx.js';
const PACKAGES = [
  '@jax-js/jax',
  '@litertjs/core',
  '@tensorflow/tfjs-backend-wasm',
  '@tensorflow/tfjs-converter',
  '@tensorflow/tfjs-core',
  '@tensorflow/tfjs-layers',
  'flatbuffers',
  'seedrandom',
];

async function writePage() {
  const sources = [...PACKAGES, `./${ONNX_SCHEMA}`];
  await build({
    absWorkingDir: join(root, 'bench'),
    entryPoints: sources.map((source, i) => ({ in: source, out: `package-${i}` })),
    outdir: join(root, FOLDER),
    bundle: true,
    splitting: true,
    format: 'esm',
    logLevel: 'error',
  });
  const imports = {
    ...Object.fromEntries(PACKAGES.map((name, i) => [name, `./package-${i}.js`])),
    [`/bench/${ONNX_SCHEMA}`]: `./package-${PACKAGES.length}.js`,
    'onnxruntime-web': '/bench/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs',
    '/dist/index.mjs': '/dist/index.browser.js',
  };
  const page = `<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>`;
  writeText(join(root, FOLDER, 'index.html'), page);
}

async function runJob({ setting, job }) {
  globalThis.benchSetting = setting;
  // The only way to tell jax-js how many threads to use.
  Object.defineProperty(navigator, 'hardwareConcurrency', { value: setting.threads });
  const { runSuites } = await import('/bench/lib/suites.mjs');
  await runSuites(job, globalThis.report);
}

export async function runInChromium(setting, job, { begin, report }) {
  await writePage();
  const browser = await launchChromium([]);
  // A page that is not isolated holds every library to one thread.
  const server = await serve(root, setting.threads > 1 ? ISOLATED : {});
  try {
    begin(`Chromium ${browser.version()}`);
    const page = await browser.newPage();
    await page.exposeFunction('report', report);
    await page.goto(`${server.url}${FOLDER}/index.html`);
    await page.evaluate(runJob, { setting, job });
  } finally {
    server.close();
    await browser.close();
  }
}
