// Gives damaged JPEG and PNG files to the package as it ships.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { buildPackage } from '../../scripts/build/package.mjs';
import { prepareCorpus, saveInput, workFolder } from '../../scripts/fuzz/corpus.mjs';
import { root } from '../../scripts/lib/paths.mjs';
import { ScriptError, progress } from '../../scripts/lib/process.mjs';
import { Dice } from './load-model/mutate-text.mjs';
import { mutate } from './pictures/mutate.mjs';
import { TrialProcess } from './support/trial-process.mjs';

const NAME = 'pictures';

export default async function fuzz({ seconds, runs, seed, replay }) {
  if (!existsSync(join(root, 'dist'))) await buildPackage({ dev: true });
  const dice = new Dice(seed);
  const trials = new TrialProcess(NAME);
  const inFolder = (folder) => readdirSync(folder).map((file) => readFileSync(join(folder, file)));
  const seeds = replay ? [readFileSync(replay)] : (await prepareCorpus(NAME)).flatMap(inFolder);
  const deadline = performance.now() + seconds * 1000;
  const counts = { decoded: 0, refused: 0, findings: 0 };
  for (let run = 0; run < seeds.length || (!replay && run < runs); run++) {
    if (run >= seeds.length && performance.now() > deadline) break;
    const input = seeds[run] ?? mutate(dice.pick(seeds), dice);
    const { outcome, problem } = await trials.try(input);
    counts[outcome ?? 'findings']++;
    if (problem) console.error(`\n${saveInput(workFolder(NAME, 'findings'), input)}\n${problem}`);
  }
  trials.stop();
  progress(`${counts.decoded} inputs were decoded, and ${counts.refused} refused`);
  if (counts.findings > 0) throw new ScriptError(`${counts.findings} findings`);
}
