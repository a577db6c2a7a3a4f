// Prints the results of the GPU's workloads.
import { COPY, OURS } from '../lib/labels.mjs';
import { figure, formatTable, markdown } from '../lib/report.mjs';

const BANDWIDTH_TARGET = 0.7;

/** A row for each way. Only a library's first way starts with no shader compiled. */
export function formatWays({ name, timings, leftOut }) {
  const rows = timings.map(({ library, way, ms, count, firstMs }, i) => {
    const isCold = library !== timings[i - 1]?.library;
    return [library, way, figure(ms), `${count}`, isCold ? figure(firstMs) : '-'];
  });
  const table = markdown(['Library', 'Way', 'A call', 'Dispatches', 'First result'], rows);
  const notes = leftOut.map(
    ({ library, way, reason }) => `Left out ${library} (${way}): ${reason}`,
  );
  return [name, table, ...notes].join('\n\n');
}

function describeBandwidth({ name, timings }) {
  const [ours, copy] = [OURS, COPY].map((label) =>
    timings.find(({ library }) => library === label),
  );
  if (!copy) return [];
  const share = copy.ms / ours.ms;
  const verdict = share >= BANDWIDTH_TARGET ? 'met' : 'MISSED';
  return `${name}: ${(100 * share).toFixed(0)}% of the copy's bandwidth (${100 * BANDWIDTH_TARGET}%, ${verdict})`;
}

/** Each library's fastest way, against the targets. */
export function formatVerdicts(results) {
  return [formatTable(results), '', ...results.flatMap(describeBandwidth)].join('\n');
}
