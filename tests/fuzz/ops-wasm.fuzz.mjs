// Drives ops_fuzzer.cc in WebAssembly, where sizes have 32 bits. A size that wraps around there
// seldom traps, so some of the calls that succeed are run natively too, and must give the same.
import { spawnSync } from 'node:child_process';
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { runInNewContext } from 'node:vm';

import { buildTargets } from '../../scripts/build/cmake.mjs';
import { configureWasm, wasmBuildDir } from '../../scripts/build/wasm.mjs';
import { prepareCorpus, saveInput, workFolder } from '../../scripts/fuzz/corpus.mjs';
import { buildLibFuzzer } from '../../scripts/fuzz/libfuzzer.mjs';
import { ScriptError, progress } from '../../scripts/lib/process.mjs';

const MAX_BYTES = 32768;
const MAX_CPU_MS = 2000;
const TIMEOUT_MS = 5000;
const KEPT_PER_OP = 40;
const COMPARED_PER_OP = 30;
// A call is worth comparing if it holds a number of ten digits, or an infinity.
const EXTREME = /\d{10}|e\+\d\d|inf/;

const opsIn = (description) => description.match(/(?<=^\d+ = )_?[A-Z]\w*/gm) ?? [];

/** A new instance of the module. After a trap or a timeout, it must not be used again. */
async function instantiate() {
  const { default: create } = await import(pathToFileURL(join(wasmBuildDir, 'fuzz_ops.mjs')).href);
  let lastLine = '';
  const print = (line) => (lastLine = line.includes('FINDING') ? line : lastLine);
  const core = await create({ print, printErr: print });
  const address = core._AllocateInput(MAX_BYTES);
  const put = (input) => core.HEAPU8.set(input, address);
  return {
    mutate(input, seed) {
      put(input);
      const size = core._LLVMFuzzerCustomMutator(address, input.length, MAX_BYTES, seed);
      return core.HEAPU8.slice(address, address + size);
    },
    finding: () => lastLine,
    run(input) {
      put(input);
      core._LLVMFuzzerTestOneInput(address, input.length);
      return core.UTF8ToString(core._LastOutcome());
    },
    describe(input) {
      put(input);
      return core.UTF8ToString(core._DescribeInput(address, input.length));
    },
  };
}

class Campaign {
  runs = 0;
  /** One finding is enough for an op, which is then left out. */
  failedOps = new Set();
  /** By op: the inputs to mutate, and those to compare, each with its outcome. */
  #kept = new Map();
  #compared = new Map();
  #succeeded = new Set();
  #reasons = new Set();

  constructor(module, seed) {
    this.module = module;
    this.state = seed;
  }

  #below(limit) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * limit);
  }

  #keep(byOp, op, capacity, entry) {
    if (!byOp.has(op)) byOp.set(op, []);
    const entries = byOp.get(op);
    // The first few stay, so that not all that is left is empty or extreme.
    const firm = capacity / 5;
    entries[entries.length < capacity ? entries.length : firm + this.#below(capacity - firm)] =
      entry;
  }

  #report(input, problem) {
    const op = opsIn(this.module.describe(input)).at(-1);
    if (this.failedOps.has(op)) return;
    this.failedOps.add(op);
    const path = saveInput(workFolder('ops', 'findings'), input);
    console.error(`\n${path}\n${this.module.describe(input)}${problem}`);
  }

  #try(input) {
    const description = this.module.describe(input);
    if (opsIn(description).some((op) => this.failedOps.has(op))) return;
    this.runs++;
    const outcome = this.module.run(input);
    const [op, verdict] = outcome.split(' ');
    const entry = { input, outcome };
    if (verdict === 'refused') {
      // Until an op has run, a new reason for refusing is a sign of having got further.
      const reason = outcome.replace(/\[.*?\]|\w*\d\S*/g, '');
      if (!this.#succeeded.has(op) && !this.#reasons.has(reason)) {
        this.#reasons.add(reason);
        this.#keep(this.#kept, op, KEPT_PER_OP, entry);
      }
      return;
    }
    if (!this.#succeeded.has(op)) this.#kept.set(op, []);
    this.#succeeded.add(op);
    this.#keep(this.#kept, op, KEPT_PER_OP, entry);
    if (EXTREME.test(description)) this.#keep(this.#compared, op, COMPARED_PER_OP, entry);
  }

  /** Tries inputs until `next` has no more. Only `vm` can stop a hang, and it is slow to enter. */
  async tryAll(next) {
    let input = next();
    let start;
    const tryForAWhile = () => {
      for (const end = performance.now() + 1000; input && performance.now() < end; input = next()) {
        start = process.cpuUsage();
        this.#try(input);
      }
    };
    for (let timeout = TIMEOUT_MS; input;) {
      try {
        runInNewContext('tryForAWhile()', { tryForAWhile }, { timeout });
        timeout = TIMEOUT_MS;
      } catch (error) {
        const problem = this.module.finding() || (error.stack ?? String(error));
        // On a busy machine, the time may have gone to other programs.
        const wasStarved =
          error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' &&
          process.cpuUsage(start).user < MAX_CPU_MS * 1000;
        this.module = await instantiate();
        if (wasStarved) {
          timeout *= 4;
          continue;
        }
        this.#report(input, problem);
        input = next();
      }
    }
  }

  mutation() {
    const pools = [...this.#kept.values()];
    const pool = pools[this.#below(pools.length)];
    return this.module.mutate(pool[this.#below(pool.length)].input, this.#below(2 ** 31));
  }

  /** Gives later runs, and the native fuzzer, a head start with each op. */
  saveSuccesses(folder) {
    for (const op of this.#succeeded) saveInput(folder, this.#kept.get(op)[0].input);
  }

  /** Returns the number of calls compared. */
  compareWith(program, env) {
    const folder = workFolder('ops', 'compared');
    const entries = [...this.#compared.values()].flat();
    for (let next = 0; next < entries.length;) {
      const batch = entries.slice(next, next + 500);
      const paths = batch.map(({ input }) => saveInput(folder, input));
      const { stdout, stderr, status } = spawnSync(program, ['-detect_leaks=0', ...paths], {
        env: { ...env, TENSORLOOM_FUZZ_TRACE: '1', UBSAN_OPTIONS: 'print_stacktrace=1' },
        encoding: 'utf8',
        maxBuffer: Infinity,
      });
      const outcomes = [...stdout.matchAll(/^Outcome: (.*)/gm)].map(([, outcome]) => outcome);
      outcomes.forEach((native, i) => {
        if (native === batch[i].outcome) return;
        this.#report(batch[i].input, `WebAssembly: ${batch[i].outcome}\nNatively: ${native}`);
      });
      next += outcomes.length;
      if (status === 0) continue;
      if (outcomes.length === batch.length) throw new ScriptError(stderr);
      this.#report(entries[next++].input, stderr.slice(stderr.lastIndexOf('Running: ')));
    }
    rmSync(folder, { recursive: true });
    return entries.length;
  }

  get opsAlwaysRefused() {
    return [...this.#kept.keys()].filter((op) => !this.#succeeded.has(op)).sort();
  }
}

export default async function fuzz({ seconds, runs, seed, replay, toolchain }) {
  await configureWasm(toolchain);
  await buildTargets(wasmBuildDir, ['fuzz_ops'], toolchain.env);
  const nativeProgram = await buildLibFuzzer('ops', toolchain);
  const campaign = new Campaign(await instantiate(), seed);

  const listFiles = (folder) => readdirSync(folder).map((file) => join(folder, file));
  const paths = replay ? [replay] : (await prepareCorpus('ops')).flatMap(listFiles);
  const known = paths.map((path) => readFileSync(path)).filter(({ length }) => length <= MAX_BYTES);
  await campaign.tryAll(() => known.pop());
  const deadline = performance.now() + seconds * 1000;
  let remaining = replay ? 0 : runs;
  await campaign.tryAll(
    () => remaining-- > 0 && performance.now() < deadline && campaign.mutation(),
  );
  campaign.saveSuccesses(workFolder('ops', 'corpus'));
  const compared = campaign.compareWith(nativeProgram, toolchain.env);
  progress(`${campaign.runs} inputs, of which ${compared} were compared with the native build`);
  progress(`no input got past the checks of: ${campaign.opsAlwaysRefused.join(' ')}`);
  if (campaign.failedOps.size > 0)
    throw new ScriptError(`findings in ${[...campaign.failedOps].join(', ')}`);
}
