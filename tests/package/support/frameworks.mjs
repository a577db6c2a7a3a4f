// A second project with the installed package, and with the tools of tests/package/frameworks.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

import { onTestFinished } from 'vitest';

import { root } from '../../../scripts/lib/paths.mjs';
import { ensureNpmPackages } from '../../../scripts/setup/npm-packages.mjs';
import { consumer, env as consumerEnv, installed } from './consumer.mjs';

export const app = join(consumer, '../frameworks');
export const env = { ...consumerEnv, NEXT_TELEMETRY_DISABLED: '1' };

export async function installApp() {
  const copy = join(app, 'node_modules/tensorloom');
  if (existsSync(copy)) return;
  cpSync(join(root, 'tests/package/frameworks'), app, { recursive: true });
  for (const file of ['exercise.mjs', 'frozen.pb']) cpSync(join(consumer, file), join(app, file));
  await ensureNpmPackages(app);
  cpSync(installed, copy, { recursive: true });
}

/** Runs a server until the test ends. Returns its URL, given a pattern for the port that it prints. */
export async function startServer(program, args, portPattern, options) {
  const stdio = ['ignore', 'pipe', 'inherit'];
  const server = spawn(program, args, { cwd: app, env, stdio, ...options });
  const exited = once(server, 'exit');
  onTestFinished(() => (server.kill('SIGKILL'), exited));
  for await (const line of createInterface(server.stdout)) {
    const port = portPattern.exec(line)?.[1];
    if (port) return `http://127.0.0.1:${port}/`;
  }
  throw new Error(`${program} ended before it listened`);
}
