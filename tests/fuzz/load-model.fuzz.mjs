// Gives changed model files to the package as it ships, since much of reading them is TypeScript.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

import { buildTargets } from '../../scripts/build/cmake.mjs';
import { buildPackage } from '../../scripts/build/package.mjs';
import { wasmBuildDir } from '../../scripts/build/wasm.mjs';
import { prepareCorpus, saveInput, workFolder } from '../../scripts/fuzz/corpus.mjs';
import { root } from '../../scripts/lib/paths.mjs';
import { ScriptError, progress } from '../../scripts/lib/process.mjs';
import { mutateFlatbuffer } from './load-model/mutate-flatbuffer.mjs';
import { Dice, mutateJson, mutateText } from './load-model/mutate-text.mjs';
import { decodeFolder, encodeFolder } from './support/folders.mjs';
import { TrialProcess } from './support/trial-process.mjs';

const NAME = 'load-model';
const MAX_BYTES = 1 << 18;

/** Protobuf files go through the mutator of the native fuzzers, built to WebAssembly. */
async function makeMutator(dice, toolchain) {
  await buildTargets(wasmBuildDir, ['fuzz_checkpoint'], toolchain.env);
  const module = await import(pathToFileURL(join(wasmBuildDir, 'fuzz_checkpoint.mjs')).href);
  const core = await module.default();
  const address = core._AllocateInput(MAX_BYTES);
  return (input) => {
    const files = decodeFolder(input);
    const flatbuffer = files.get('model.tflite');
    if (flatbuffer) return encodeFolder([['model.tflite', mutateFlatbuffer(flatbuffer, dice)]]);
    const name = [...files.keys()].find((each) => /\.(json|pbtxt)$/.test(each));
    if (name && dice.below(8) > 0) {
      const mutate = name.endsWith('.json') && dice.below(8) > 0 ? mutateJson : mutateText;
      return encodeFolder(files.set(name, mutate(String(files.get(name)), dice)));
    }
    core.HEAPU8.set(input, address);
    const size = core._LLVMFuzzerCustomMutator(
      address,
      input.length,
      MAX_BYTES,
      dice.below(2 ** 31),
    );
    return core.HEAPU8.slice(address, address + size);
  };
}

export default async function fuzz({ seconds, runs, seed, replay, toolchain }) {
  if (!existsSync(join(root, 'dist'))) await buildPackage({ dev: true });
  const dice = new Dice(seed);
  const mutate = await makeMutator(dice, toolchain);
  const loader = new TrialProcess(NAME);
  const listFiles = (folder) => readdirSync(folder).map((file) => join(folder, file));
  const paths = replay ? [replay] : (await prepareCorpus(NAME)).flatMap(listFiles);
  const seeds = paths.map((path) => readFileSync(path));
  // With no coverage to go by, an input is kept if it ends in a new way.
  const byOutcome = new Map();
  const problems = new Set();

  const deadline = performance.now() + seconds * 1000;
  const hasMore = (count) => !replay && count < runs && performance.now() < deadline;
  let count = 0;
  for (; count < seeds.length || hasMore(count); count++) {
    const pool = dice.below(2) ? seeds : [...seeds, ...byOutcome.values()];
    const input = seeds[count] ?? mutate(dice.pick(pool));
    const { outcome, problem } = await loader.try(input);
    if (outcome?.startsWith('loaded')) byOutcome.set(outcome, input);
    if (!problem || problems.has(problem)) continue;
    problems.add(problem);
    console.error(`\n${saveInput(workFolder(NAME, 'findings'), input)}\n${problem}`);
  }
  loader.stop();
  progress(`${count} inputs; those that loaded went on in ${byOutcome.size} different ways`);
  if (problems.size > 0) throw new ScriptError(`${problems.size} findings`);
}
