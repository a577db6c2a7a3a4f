// The installed package in a Next.js app that has no configuration file.
import { join } from 'node:path';

import { beforeAll, describe, expect, test } from 'vitest';

import { runNode } from '../../scripts/lib/process.mjs';
import { chromiumPath } from '../browser/support/chromium.mjs';
import { exercised } from './support/consumer.mjs';
import { app, env, installApp, startServer } from './support/frameworks.mjs';
import { useChromium, visit } from './support/pages.mjs';

const next = join(app, 'node_modules/.bin/next');

describe.skipIf(!chromiumPath)('a client component and a route handler', () => {
  beforeAll(installApp);
  useChromium();

  test.each(['turbopack', 'webpack'])('built by %s', { timeout: 600_000 }, async (bundler) => {
    const log = await runNode(next, ['build', `--${bundler}`], { cwd: app, env, quiet: true });
    expect(String(log)).toContain('Compiled successfully');
    const args = [next, 'start', '--hostname', '127.0.0.1', '--port', '0'];
    const url = await startServer(process.execPath, args, /127\.0\.0\.1:(\d+)/);
    const logit = expect.closeTo(-3.23994, 4);
    expect(await (await fetch(`${url}api`)).json()).toEqual({ ...exercised(2), logit });
    expect(await visit(url)).toEqual({ result: exercised(1), errors: [] });
  });
});
