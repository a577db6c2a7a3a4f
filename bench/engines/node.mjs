// Runs suites in a Node process of their own.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';

import { nodeFor } from '../../scripts/setup/node.mjs';

export async function runInNode(setting, job, { begin, report }) {
  const execPath = await nodeFor(setting.simd);
  begin(`Node ${execFileSync(execPath, ['--version']).toString().trim().slice(1)}`);
  const script = new URL('node-child.mjs', import.meta.url);
  const child = fork(script, [JSON.stringify({ setting, job })], { execPath });
  child.on('message', (message) => report(...message));
  const [status] = await once(child, 'close');
  if (status !== 0) throw new Error('The benchmarks failed in Node');
}
