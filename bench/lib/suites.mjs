// Measures the wanted workloads of some suites, in Node or in a page.
import { measureWorkload } from './measure.mjs';
import { inBrowser } from './setting.mjs';

/** Calls `report(name, results)` for each suite that has a workload to run. */
export async function runSuites({ suites, filters, rounds }, report) {
  const isWanted = (title) => filters.some((part) => title.toLowerCase().includes(part));
  for (const name of suites) {
    const { default: workloads } = await import(`../suites/${name}.mjs`);
    const results = [];
    for (const workload of workloads) {
      if (inBrowser && workload.needsNode) continue;
      if (filters.length > 0 && !isWanted(`${name}: ${workload.name}`)) continue;
      results.push(await measureWorkload(workload, rounds));
    }
    if (results.length > 0) await report(name, results);
  }
}
