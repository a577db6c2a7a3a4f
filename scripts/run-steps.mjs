// Runs shell commands: the first alone, and if it passes, all the others, two at a time. Prints each
// one's output whole, failures last, and then the times. Going over the budget is only reported.
// Usage: node scripts/run-steps.mjs --budget SECONDS --logs FOLDER COMMAND...
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';

import { forEachAtOnce } from './lib/pool.mjs';
import { ScriptError, main } from './lib/process.mjs';

// Most steps keep one core busy, and the rest use all that there are.
const AT_ONCE = 2;
// Only a shell can tell the processor time of a command with its children.
const TIMED = `TIMEFORMAT='%U %S'; time bash -c "$0" >"$1" 2>&1`;

const now = () => performance.now() / 1000;
const titleOf = (command) => (command.length > 72 ? `${command.slice(0, 69)}...` : command);

function printOutput({ command, log, passed }) {
  console.log(`\n== ${passed ? 'Passed' : 'FAILED'}: ${command}\n${readFileSync(log, 'utf8')}`);
}

async function runStep(step) {
  const start = now();
  console.log(`== Started at ${start.toFixed(0)} s, into ${step.log}: ${titleOf(step.command)}`);
  const stdio = ['ignore', 'ignore', 'pipe'];
  const child = spawn('bash', ['-c', TIMED, step.command, step.log], { stdio });
  const [times, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  const [user, system] = times.trim().split(/\s/).slice(-2).map(parseFloat);
  Object.assign(step, { passed: code === 0, seconds: now() - start, cpu: user + system });
  if (step.passed) printOutput(step);
  else console.log(`== FAILED, with its output to come at the end: ${titleOf(step.command)}`);
}

function printTimes(steps, budget) {
  const row = (seconds, cpu, label) =>
    console.log(`${seconds.toFixed(0).padStart(7)} ${cpu.toFixed(0).padStart(7)}  ${label}`);
  console.log('\nSeconds  of CPU');
  for (const { command, passed, seconds, cpu } of steps) {
    row(seconds, cpu, `${passed ? '' : 'FAILED: '}${titleOf(command)}`);
  }
  const cpu = steps.reduce((sum, step) => sum + step.cpu, 0);
  row(now(), cpu, `in all, ${now() > budget ? 'OVER' : 'within'} the budget of ${budget} s`);
}

await main(async () => {
  const options = { budget: { type: 'string' }, logs: { type: 'string' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (!(values.budget > 0) || !values.logs || positionals.length === 0) {
    throw new ScriptError('it needs --budget SECONDS, --logs FOLDER and a command');
  }
  mkdirSync(values.logs, { recursive: true });
  const [first, ...others] = positionals.map((command, index) => {
    return { command, log: join(values.logs, `${index + 1}.log`) };
  });
  await runStep(first);
  if (first.passed) await forEachAtOnce(others, AT_ONCE, runStep);

  const steps = first.passed ? [first, ...others] : [first];
  const failed = steps.filter(({ passed }) => !passed);
  failed.forEach(printOutput);
  printTimes(steps, values.budget);
  if (failed.length > 0) throw new ScriptError(`${failed.length} of ${steps.length} steps failed`);
});
