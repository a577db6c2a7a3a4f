import { fileURLToPath } from 'node:url';

import { defineConfig } from 'vitest/config';

// The tests import 'tensorloom' as it was last built. `npm run test:interop` sets the variable.
const interop = process.env.TENSORLOOM_PYTHON ? ['interop'] : [];
const folders = ['api', 'browser', 'docs', 'tooling', 'webgpu', ...interop];

export default defineConfig({
  // Lowers `using` declarations, which Node 20 does not have.
  oxc: { target: 'node20', include: /\.m?[jt]s$/, exclude: /node_modules/ },
  resolve: {
    alias: { '#platform': fileURLToPath(new URL('js/platform/node.ts', import.meta.url)) },
  },
  test: {
    include: folders.map((folder) => `tests/${folder}/**/*.test.{js,mjs,ts}`),
    server: { deps: { external: [/\/dist\//] } },
    execArgv: ['--expose-gc'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
