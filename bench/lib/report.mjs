// Prints results as a Markdown table that also reads well in a terminal.
import { availableParallelism, cpus, type } from 'node:os';

import { COPY, OURS } from './labels.mjs';

export function describeMachine() {
  const processor = `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores`;
  return `${processor}, ${type()} ${process.arch}`;
}

/** Infinity if no timing is wanted. */
function fastest(timings, isWanted) {
  return Math.min(...timings.filter(({ library }) => isWanted(library)).map(({ ms }) => ms));
}

const isPeer = (library) => library !== OURS && library !== COPY;
export const figure = (value) =>
  Number.isFinite(value) ? String(Number(value.toPrecision(3))) : '-';

export function markdown(header, rows) {
  const widths = header.map((_, i) => Math.max(...[header, ...rows].map((row) => row[i].length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`)
    .join('\n');
}

const ourTime = (timings) => fastest(timings, (library) => library === OURS);

const ratioOf = ({ timings }) => fastest(timings, isPeer) / ourTime(timings);

function verdictOf({ timings, limitMs }) {
  const ours = ourTime(timings);
  const say = (target, isMet) => `${target}, ${isMet ? 'met' : 'MISSED'}`;
  if (limitMs) return say(`${limitMs} ms`, ours < limitMs);
  const peers = timings.filter(({ library, target }) => isPeer(library) && target !== undefined);
  if (peers.length === 0) return '-';
  const targets = [...new Set(peers.map(({ target }) => target))].join(' and ');
  return say(
    targets,
    peers.every(({ ms, target }) => ms / ours >= target),
  );
}

export function formatTable(results) {
  const libraries = results.flatMap(({ timings }) => timings.map(({ library }) => library));
  const columns = [...new Set([OURS, ...libraries])];
  const rows = results.map((result) => {
    const { name, timings } = result;
    const times = columns.map((column) => fastest(timings, (library) => library === column));
    return [name, ...times.map(figure), figure(ratioOf(result)), verdictOf(result)];
  });
  return markdown(['Workload', ...columns, 'Ratio', 'Target'], rows);
}

/** The geometric mean of the ratios, which one large win cannot carry, and the worst. */
export function formatSummary(results, target) {
  const ratios = results.map(ratioOf);
  const mean = ratios.reduce((a, b) => a * b) ** (1 / ratios.length);
  const verdict = `target ${target}, ${mean >= target ? 'met' : 'MISSED'}`;
  return `Geometric mean ${figure(mean)} (${verdict}), worst ${figure(Math.min(...ratios))}`;
}

/** Compares each run on several threads with the same on one. Undefined if there is no such pair. */
export function formatScaling(runs) {
  const aloneOf = (run) => runs.find(({ title, threads }) => title === run.title && threads === 1);
  const threaded = runs.filter((run) => run.threads > 1 && aloneOf(run));
  if (threaded.length === 0) return undefined;
  const resultsOf = (run) => Object.values(run.suites).flat();
  const timeIn = (run, name) =>
    ourTime(resultsOf(run).find((each) => each.name === name)?.timings ?? []);
  const names = new Set(threaded.flatMap(resultsOf).map(({ name }) => name));
  return markdown(
    ['Workload', ...threaded.map(({ title, threads }) => `${title}, ${threads} threads`)],
    [...names].map((name) => [
      name,
      ...threaded.map((run) => figure(timeIn(aloneOf(run), name) / timeIn(run, name))),
    ]),
  );
}
