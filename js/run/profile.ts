// The profiler: time and memory by node, as a table and as a trace.

import { checked, core } from '../wasm/module.js';
import { Reply } from '../values/wire.js';
import { requireFunction } from '../base/errors.js';

/** What one node cost, over all its calls. */
export interface NodeProfile {
  /**
   * With the calls, loops and branches that lead to it, as in `while/body/add`. An eager op is named
   * for its type, and nodes that were fused for the last of them.
   */
  readonly name: string;
  readonly op: string;
  readonly calls: number;
  readonly milliseconds: number;
  /** The size of its outputs, in the call where they were largest. */
  readonly bytes: number;
}

interface Call {
  node: NodeProfile;
  start: number;
  milliseconds: number;
  liveBytes: number;
}

const MICROSECONDS_PER_MILLISECOND = 1000;

function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Lines up cells, the first `numeric` columns to the right. The last column is left as it is. */
function formatTable(rows: string[][], numeric: number): string {
  const widths = rows[0].map((_, i) =>
    rows.reduce((most, row) => Math.max(most, row[i].length), 0),
  );
  widths[widths.length - 1] = 0;
  const pad = (cell: string, i: number) =>
    i < numeric ? cell.padStart(widths[i]) : cell.padEnd(widths[i]);
  return rows.map((row) => row.map(pad).join('  ')).join('\n');
}

/** What `profile` measured. */
export class Profile<T = unknown> {
  /** What the function returned. */
  readonly result: T;
  /** The nodes that ran, slowest first. */
  readonly nodes: readonly NodeProfile[];
  /** How long the function took, its own JavaScript and its waiting included. */
  readonly milliseconds: number;
  /** The most that all tensors on the CPU held as a node finished. */
  readonly peakBytes: number;
  readonly #calls: Call[];

  /** @internal */
  constructor(result: T, milliseconds: number, report: Reply) {
    const nodes = report.list(() => ({
      name: report.text(),
      op: report.text(),
      calls: report.number(),
      milliseconds: report.number(),
      bytes: report.number(),
    }));
    this.#calls = report.list(() => ({
      node: nodes[report.number()],
      start: report.number(),
      milliseconds: report.number(),
      liveBytes: report.number(),
    }));
    this.peakBytes = report.number();
    this.result = result;
    this.milliseconds = milliseconds;
    this.nodes = nodes.sort((a, b) => b.milliseconds - a.milliseconds);
  }

  /** A table of the nodes, slowest first, and a line of totals. */
  toString(): string {
    const total = this.nodes.reduce((sum, node) => sum + node.milliseconds, 0);
    const rows = this.nodes.map(({ name, op, calls, milliseconds, bytes }) => [
      milliseconds.toFixed(3),
      `${(total > 0 ? (100 * milliseconds) / total : 0).toFixed(1)}%`,
      String(calls),
      formatBytes(bytes),
      op,
      name,
    ]);
    const table = formatTable([['ms', 'share', 'calls', 'output', 'op', 'node'], ...rows], 4);
    const times = `${total.toFixed(3)} ms in nodes, of ${this.milliseconds.toFixed(3)} ms`;
    return `${table}\n${times}; peak memory ${formatBytes(this.peakBytes)}`;
  }

  /**
   * JSON text for `chrome://tracing`, Perfetto or the Performance panel: the first 200,000 calls
   * on a timeline, and the memory in use after each.
   */
  toChromeTrace(): string {
    const track = { pid: 1, tid: 1 };
    const events = this.#calls.flatMap(({ node, start, milliseconds, liveBytes }) => {
      const ts = start * MICROSECONDS_PER_MILLISECOND;
      const dur = milliseconds * MICROSECONDS_PER_MILLISECOND;
      return [
        { ph: 'X', name: node.name, cat: node.op, ts, dur, ...track, args: { op: node.op } },
        { ph: 'C', name: 'Memory', ts: ts + dur, ...track, args: { bytes: liveBytes } },
      ];
    });
    const title = { ph: 'M', name: 'process_name', ...track, args: { name: 'Tensorloom' } };
    return JSON.stringify({ traceEvents: [title, ...events], displayTimeUnit: 'ms' });
  }
}

/**
 * Calls `fn`, waits for it, and reports every node that ran meanwhile: in models, sessions, traced
 * functions and eager ops. A node on the GPU shows only the time taken to queue it.
 *
 * @example
 * const profile = await tl.profile(() => model.run({ x }));
 * console.log(String(profile));
 */
export async function profile<T>(fn: () => T): Promise<Profile<Awaited<T>>> {
  requireFunction(fn, 'profile');
  const profiler = checked(core().Profiler.create());
  try {
    const start = performance.now();
    const returned = fn();
    // Without a promise to wait for, nothing else gets to run before the profiler stops.
    const isPending = typeof (returned as PromiseLike<unknown> | undefined)?.then === 'function';
    const result = (isPending ? await returned : returned) as Awaited<T>;
    return new Profile(result, performance.now() - start, new Reply(profiler.report()));
  } finally {
    profiler.delete();
  }
}
