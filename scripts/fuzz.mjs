// Runs the fuzzers in tests/fuzz, one after another. docs/fuzzing.md says how to add one.
// Usage: npm run fuzz -- [NAME...] [--seconds N | --runs N] [--seed N] [--replay FILE]
import { randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';

import { fuzzDir } from './fuzz/corpus.mjs';
import { runLibFuzzer } from './fuzz/libfuzzer.mjs';
import { ScriptError, main, progress } from './lib/process.mjs';
import { ensureToolchain } from './setup/toolchain.mjs';

/** Each fuzzer's name, and the function that runs it. */
function findFuzzers() {
  const fuzzers = new Map();
  for (const file of readdirSync(fuzzDir).sort()) {
    const [, name, kind] = /^(.+)(_fuzzer\.cc|\.fuzz\.mjs)$/.exec(file) ?? [];
    if (kind === '_fuzzer.cc') fuzzers.set(name, (options) => runLibFuzzer(name, options));
    if (kind === '.fuzz.mjs') {
      const url = pathToFileURL(join(fuzzDir, file)).href;
      fuzzers.set(name, async (options) => (await import(url)).default(options));
    }
  }
  return fuzzers;
}

function count(text, option) {
  if (!/^[1-9]\d*$/.test(text)) throw new ScriptError(`--${option} needs a positive whole number`);
  return Number(text);
}

await main(async () => {
  const text = { type: 'string' };
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { seconds: text, runs: text, seed: text, replay: text },
  });
  const fuzzers = findFuzzers();
  const names = positionals.length > 0 ? positionals : [...fuzzers.keys()];
  for (const name of names.filter((name) => !fuzzers.has(name))) {
    throw new ScriptError(
      `no fuzzer is named ${name}: there are ${[...fuzzers.keys()].join(', ')}`,
    );
  }
  const options = {
    runs: values.runs ? count(values.runs, 'runs') : Infinity,
    seconds: values.runs && !values.seconds ? Infinity : count(values.seconds ?? '60', 'seconds'),
    seed: values.seed ? count(values.seed, 'seed') : randomInt(1, 2 ** 31),
    replay: values.replay,
    toolchain: await ensureToolchain(),
  };
  for (const name of names) {
    progress(`fuzzing ${name} with seed ${options.seed}`);
    await fuzzers.get(name)(options);
  }
});
