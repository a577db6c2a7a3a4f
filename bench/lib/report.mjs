// Prints results as a Markdown table that also reads well in a terminal.
import { availableParallelism, cpus, type } from 'node:os';

import { COPY } from './measure.mjs';

/** The label of this project's own adapter. */
export const OURS = 'Tensorloom';

export function describeMachine() {
  const processor = `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores`;
  return `${processor}, ${type()} ${process.arch}, Node ${process.versions.node}`;
}

/** Infinity if no timing is wanted. */
function fastest(timings, isWanted) {
  return Math.min(...timings.filter(({ library }) => isWanted(library)).map(({ ms }) => ms));
}

const isPeer = (library) => library !== OURS && library !== COPY;
const figure = (value) => (Number.isFinite(value) ? String(Number(value.toPrecision(3))) : '-');

export function formatTable(results) {
  const libraries = results.flatMap(({ timings }) => timings.map(({ library }) => library));
  const columns = [...new Set([OURS, ...libraries])];
  const rows = results.map(({ name, target, timings }) => {
    const timeOf = (column) => fastest(timings, (library) => library === column);
    const ratio = fastest(timings, isPeer) / timeOf(OURS);
    const hasVerdict = target !== undefined && Number.isFinite(ratio);
    const verdict = hasVerdict ? `${target}, ${ratio >= target ? 'met' : 'MISSED'}` : '-';
    return [name, ...columns.map((column) => figure(timeOf(column))), figure(ratio), verdict];
  });
  const header = ['Workload', ...columns, 'Ratio', 'Target'];
  const widths = header.map((_, i) => Math.max(...[header, ...rows].map((row) => row[i].length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`)
    .join('\n');
}
