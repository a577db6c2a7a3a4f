// Times workloads beside the peers. Usage: npm run bench [-- OPTION... FILTER...]
//   --engine node,chromium   --simd simd,relaxed   --threads 1,2   Every combination is run.
//   --all                    Makes those three lists the defaults, in place of their first items.
//   --rounds N   --json FILE
// A FILTER is part of "suite: workload"; with none, everything runs.
import { readdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

import { main } from '../scripts/lib/process.mjs';
import { ensureNpmPackages } from '../scripts/setup/npm-packages.mjs';
import { runInChromium } from './engines/chromium.mjs';
import { runInNode } from './engines/node.mjs';
import { positiveInteger } from './lib/options.mjs';
import { describeMachine, formatScaling, formatSummary, formatTable } from './lib/report.mjs';
import { isWanted } from './lib/suites.mjs';
import { prepareModels } from './models/prepare.mjs';
import graphModels, { MEAN_TARGET } from './suites/graph-models.mjs';
import keras from './suites/keras.mjs';
import models from './suites/models.mjs';
import precision from './suites/precision.mjs';

const ENGINES = { node: runInNode, chromium: runInChromium };

function settingsOf(values) {
  const listOf = (option, all) => values[option]?.split(',') ?? (values.all ? all : [all[0]]);
  const chosenFrom = (option, all) =>
    listOf(option, all).map((item) => {
      if (all.includes(item)) return item;
      throw new Error(`--${option} takes ${all.join(' and ')}, but not ${item}`);
    });
  const counts = listOf('threads', ['1', '2']).map((text) => positiveInteger(text, 'threads'));
  return chosenFrom('engine', Object.keys(ENGINES)).flatMap((engine) =>
    chosenFrom('simd', ['simd', 'relaxed']).flatMap((simd) =>
      counts.map((threads) => ({ engine, simd, threads })),
    ),
  );
}

async function runSetting(setting, job) {
  const run = { ...setting, suites: {} };
  await ENGINES[setting.engine](setting, job, {
    begin(version) {
      run.title = `${version}, ${setting.simd === 'simd' ? 'SIMD' : 'relaxed SIMD'}`;
      console.log(`\n## ${run.title}, ${setting.threads} thread${setting.threads > 1 ? 's' : ''}`);
    },
    report(name, results) {
      console.log(`\n${name}\n\n${formatTable(results)}`);
      for (const { note } of results) if (note) console.log(`\n${note}`);
      if (name === 'graph-models')
        console.log(`\n${formatSummary(results, MEAN_TARGET[setting.simd])}`);
      run.suites[name] = results;
    },
  });
  return run;
}

await main(async () => {
  const text = { type: 'string' };
  const { values, positionals } = parseArgs({
    options: {
      engine: text,
      simd: text,
      threads: text,
      rounds: text,
      json: text,
      all: { type: 'boolean' },
    },
    allowPositionals: true,
  });
  const settings = settingsOf(values);
  const job = {
    suites: readdirSync(new URL('suites/', import.meta.url))
      .sort()
      .map((file) => file.replace(/\.mjs$/, '')),
    filters: positionals.map((filter) => filter.toLowerCase()),
    rounds: positiveInteger(values.rounds ?? '21', 'rounds'),
  };
  await ensureNpmPackages(fileURLToPath(new URL('.', import.meta.url)));
  for (const [suite, workloads] of Object.entries({
    'graph-models': graphModels,
    keras,
    models,
    precision,
  })) {
    await prepareModels(workloads.filter(({ name }) => isWanted(job.filters, suite, name)));
  }

  const machine = describeMachine();
  console.log(`${machine}\nMilliseconds a call, median of ${job.rounds} interleaved rounds.`);
  const runs = [];
  for (const setting of settings) runs.push(await runSetting(setting, job));
  if (runs.every(({ suites }) => Object.keys(suites).length === 0)) {
    throw new Error(`No workload matches ${positionals.join(' or ')}`);
  }
  const scaling = formatScaling(runs);
  if (scaling) console.log(`\n## Tensorloom's speed over its own on one thread\n\n${scaling}`);
  if (values.json) {
    writeFileSync(values.json, JSON.stringify({ machine, rounds: job.rounds, runs }, null, 2));
  }
});
