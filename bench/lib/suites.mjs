// Measures the wanted workloads of some suites, in Node or in a page.
import { measureWorkload } from './measure.mjs';
import { inBrowser } from './setting.mjs';

export const isWanted = (filters, suite, workload) =>
  filters.length === 0 ||
  filters.some((part) => `${suite}: ${workload}`.toLowerCase().includes(part));

/** Calls `report(name, results)` for each suite that has a workload to run. */
export async function runSuites({ suites, filters, rounds }, report) {
  for (const name of suites) {
    const { default: workloads } = await import(`../suites/${name}.mjs`);
    const results = [];
    for (const workload of workloads) {
      if (inBrowser && workload.needsNode) continue;
      if (!isWanted(filters, name, workload.name)) continue;
      if (workload.isAvailable && !(await workload.isAvailable())) continue;
      results.push(await measureWorkload(workload, rounds));
    }
    if (results.length > 0) await report(name, results);
  }
}
