// Times work on the GPU beside the peers. Usage: npm run bench:gpu [-- --rounds N]
import { parseArgs } from 'node:util';

import { main } from '../../scripts/lib/process.mjs';
import { COPY, OURS } from '../lib/labels.mjs';
import { measureWorkload } from '../lib/measure.mjs';
import { formatTable } from '../lib/report.mjs';
import { adapter } from './navigator.mjs';
import workloads, { REPEATS } from './workloads.mjs';

const BANDWIDTH_TARGET = 0.7;

function describeBandwidth({ name, timings }) {
  const [ours, copy] = [OURS, COPY].map((label) =>
    timings.find(({ library }) => library === label),
  );
  if (!copy) return [];
  const share = copy.ms / ours.ms;
  const verdict = share >= BANDWIDTH_TARGET ? 'met' : 'MISSED';
  return `${name}: ${(100 * share).toFixed(0)}% of the copy's bandwidth (${100 * BANDWIDTH_TARGET}%, ${verdict})`;
}

await main(async () => {
  const rounds = Number(
    parseArgs({ options: { rounds: { type: 'string', default: '21' } } }).values.rounds,
  );
  const { vendor, architecture, device, isFallbackAdapter } = adapter.info;
  console.log(`${vendor} ${architecture} ${device}`);
  if (isFallbackAdapter)
    console.log('This adapter is software: it checks results, and its times mean nothing.');
  console.log(
    `Milliseconds for ${REPEATS} calls and one small read, median of ${rounds} interleaved rounds.\n`,
  );
  const results = [];
  for (const workload of workloads) results.push(await measureWorkload(workload, rounds));
  console.log([formatTable(results), '', ...results.flatMap(describeBandwidth)].join('\n'));
});
// The peers' devices would keep Node running.
process.exit();
