// Times work on the GPU beside the peers. Usage: npm run bench:gpu [-- OPTION... FILTER...]
//   --rounds N
//   --full       On a software adapter, does all that is done on hardware.
//   --all-ways   On a software adapter, keeps onnxruntime-web's further ways.
// A FILTER is part of "suite: workload"; with none, everything runs.
import { fork } from 'node:child_process';
import { once } from 'node:events';

import { main, ScriptError } from '../../scripts/lib/process.mjs';
import { isWanted } from '../lib/suites.mjs';
import { prepareModels } from '../models/prepare.mjs';
import { adapter, isSoftware } from './navigator.mjs';
import { formatVerdicts, formatWays } from './report.mjs';

// Later Nodes' default. With Node 20's, V8 spends over a minute optimising onnxruntime-web's start-up.
const TIERING = '--wasm-tiering-budget=13000000';

/** In a process of its own, where no library has compiled a shader. Undefined if it fails. */
async function measureApart({ name }) {
  const args = [...process.argv.slice(2), name];
  const child = fork(new URL('child.mjs', import.meta.url), args, {
    execArgv: [...process.execArgv, TIERING],
  });
  let result;
  child.on('message', (message) => (result = message));
  await once(child, 'close');
  return result;
}

function printHeading({ isReduced, rounds }) {
  const { vendor, architecture, device } = adapter.info;
  console.log(`${vendor} ${architecture} ${device}`);
  if (isSoftware) {
    console.log('This adapter is software: results and dispatches count, and times mean nothing.');
  }
  if (isReduced) console.log('Batches, products and tables are reduced, as their names say.');
  if (rounds > 0) console.log(`A call is the median of ${rounds} interleaved rounds.`);
  console.log('Times are in milliseconds. A first result includes loading and compiling.');
}

await main(async () => {
  // Imported here, so that a bad option gets a message and no stack trace.
  const { filters, ...options } = await import('./options.mjs');
  const { default: workloads } = await import('./suites.mjs');
  const wanted = workloads.filter(({ suite, name }) => isWanted(filters, suite, name));
  if (wanted.length === 0) throw new ScriptError(`No workload matches ${filters.join(' or ')}`);
  await prepareModels(wanted);

  printHeading(options);
  const [results, failed] = [[], []];
  for (const workload of wanted) {
    if (workload.isAvailable && !(await workload.isAvailable())) continue;
    const result = await measureApart(workload);
    if (result) {
      console.log(`\n${formatWays(result)}`);
      results.push(result);
    } else failed.push(workload.name);
  }
  if (!isSoftware && results.length > 0) console.log(`\n${formatVerdicts(results)}`);
  if (failed.length > 0) throw new ScriptError(`These failed: ${failed.join('; ')}`);
});
// The adapter would keep Node running.
process.exit();
