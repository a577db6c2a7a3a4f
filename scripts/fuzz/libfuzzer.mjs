// Builds and runs tests/fuzz/NAME_fuzzer.cc natively, under AddressSanitizer and UBSan.
import { join, resolve, sep } from 'node:path';

import { buildNative } from '../build/native.mjs';
import { run } from '../lib/process.mjs';
import { prepareCorpus, workFolder } from './corpus.mjs';

/** Returns the path of the program. */
export async function buildLibFuzzer(name, toolchain) {
  return join(await buildNative(toolchain, [`fuzz_${name}`]), `fuzz_${name}`);
}

export async function runLibFuzzer(name, { seconds, runs, seed, replay, toolchain }) {
  const program = await buildLibFuzzer(name, toolchain);
  const env = { UBSAN_OPTIONS: 'print_stacktrace=1', ...toolchain.env };
  if (replay) return run(program, [resolve(replay)], { env });
  const flags = {
    seed,
    runs: Number.isFinite(runs) ? runs : -1,
    max_total_time: Number.isFinite(seconds) ? seconds : 0,
    max_len: 32768,
    artifact_prefix: workFolder(name, 'findings') + sep,
    verbosity: 0,
    print_funcs: 0,
    // Looking after each input is slow. Leaks are still reported at the end.
    detect_leaks: 0,
    print_final_stats: 1,
  };
  const args = Object.entries(flags).map(([flag, value]) => `-${flag}=${value}`);
  await run(program, [...args, ...(await prepareCorpus(name))], { env });
}
