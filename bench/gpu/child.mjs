// Measures the workload that run.mjs names after its own arguments, and sends back the result.
import { measureWorkload } from '../lib/measure.mjs';
import { countDispatches } from './navigator.mjs';
import { isReduced, rounds } from './options.mjs';
import workloads from './suites.mjs';

const name = process.argv.at(-1);
const workload = workloads.find((each) => each.name === name);
if (isReduced) workload.warmUpMs = 0;
const result = await measureWorkload(workload, rounds, countDispatches);
// The peers' devices would keep Node running.
process.send(result, () => process.exit());
