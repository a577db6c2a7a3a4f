// Times workloads beside the peers. Usage: npm run bench [-- --rounds N --json FILE] [FILTER...]
// A FILTER is part of "suite: workload"; with none, everything runs.
import { readdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

import { main } from '../scripts/lib/process.mjs';
import { ensureNpmPackages } from '../scripts/setup/npm-packages.mjs';
import { measureWorkload } from './lib/measure.mjs';
import { describeMachine, formatTable } from './lib/report.mjs';

async function selectSuites(filters) {
  const folder = new URL('suites/', import.meta.url);
  const isWanted = (title) => filters.some((part) => title.toLowerCase().includes(part));
  const suites = [];
  for (const file of readdirSync(folder).sort()) {
    const name = file.replace(/\.mjs$/, '');
    const { default: all } = await import(new URL(file, folder));
    const workloads = all.filter((each) => !filters.length || isWanted(`${name}: ${each.name}`));
    if (workloads.length > 0) suites.push({ name, workloads });
  }
  if (suites.length === 0) throw new Error(`No workload matches ${filters.join(' or ')}`);
  return suites;
}

await main(async () => {
  const { values, positionals } = parseArgs({
    options: { rounds: { type: 'string', default: '21' }, json: { type: 'string' } },
    allowPositionals: true,
  });
  const rounds = Number(values.rounds);
  if (!Number.isInteger(rounds) || rounds < 1) {
    throw new Error(`--rounds must be a positive integer, but is ${values.rounds}`);
  }
  await ensureNpmPackages(fileURLToPath(new URL('.', import.meta.url)));
  const suites = await selectSuites(positionals.map((filter) => filter.toLowerCase()));

  const machine = describeMachine();
  console.log(`${machine}\nMilliseconds a call, median of ${rounds} interleaved rounds.`);
  const report = { machine, rounds, suites: {} };
  for (const { name, workloads } of suites) {
    const results = [];
    for (const workload of workloads) results.push(await measureWorkload(workload, rounds));
    console.log(`\n${name}\n\n${formatTable(results)}`);
    for (const { note } of results) if (note) console.log(`\n${note}`);
    report.suites[name] = results;
  }
  if (values.json) writeFileSync(values.json, JSON.stringify(report, null, 2));
});
