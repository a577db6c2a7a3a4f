// Tries the packed tarball in Firefox, Deno and Bun. Usage: npm run test:runtimes [-- --dev] [NAME...]
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { parseArgs } from 'node:util';

import { ISOLATED, serve } from '../tests/browser/support/server.mjs';
import { exercised } from '../tests/package/support/expected.mjs';
import { visitInFirefox } from '../tests/package/support/firefox.mjs';
import { installConsumer } from '../tests/package/support/install.mjs';
import { buildPackage } from './build/package.mjs';
import { main, progress, run, ScriptError } from './lib/process.mjs';
import { BUN, DENO, ensureEnvironments, FIREFOX, programIn } from './setup/environments.mjs';

const STRICT = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };
const PAGE = 'unbundled.html?from=/node_modules/tensorloom/dist';

async function tryPages(firefox, consumer) {
  for (const [headers, threads] of [
    [{}, 1],
    [{ ...ISOLATED, ...STRICT }, 2],
  ]) {
    const server = await serve(consumer, headers);
    try {
      for (const page of [PAGE, `${PAGE}&worker`]) {
        assert.deepEqual(await visitInFirefox(firefox, server.url + page), exercised(threads));
      }
    } finally {
      server.close();
    }
  }
}

const tryScripts = (args) => async (program, cwd) => {
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
  const output = (...rest) =>
    run(program, [...args, ...rest], { cwd, env, quiet: true, timeout: 300_000 });
  for (const script of ['import.mjs', 'require.cjs']) {
    assert.deepEqual(JSON.parse(await output(script)), exercised(2));
  }
  assert.deepEqual(JSON.parse(await output('files.mjs')), { loaded: 4, isSaved: true });
};

const RUNTIMES = {
  firefox: [FIREFOX, tryPages],
  deno: [DENO, tryScripts(['run', '--no-prompt', '--allow-read', '--allow-write=.'])],
  bun: [BUN, tryScripts(['--no-install'])],
};

await main(async () => {
  const options = { dev: { type: 'boolean' }, js: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const known = Object.keys(RUNTIMES);
  const unknown = positionals.find((name) => !known.includes(name));
  if (unknown) throw new ScriptError(`${unknown} is not one of ${known.join(', ')}`);
  await buildPackage(values);
  const consumer = await installConsumer();
  for (const name of positionals.length > 0 ? positionals : known) {
    const [environment, tryIt] = RUNTIMES[name];
    try {
      const [folder] = await ensureEnvironments(environment);
      await tryIt(programIn(folder, name), consumer);
      progress(`${name} works`);
    } catch (error) {
      progress(`${name} fails: ${error.message}`);
      process.exitCode = 1;
    }
  }
  rmSync(consumer, { recursive: true });
});
