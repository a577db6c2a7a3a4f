// Runs clang-tidy over each C++ source that has not passed before, just as it is now.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';

import { cacheDir, root } from '../lib/paths.mjs';
import { forEachAtOnce } from '../lib/pool.mjs';
import { ScriptError, progress, run } from '../lib/process.mjs';
import { CLANG_TOOLS, ensureEnvironments, programIn } from '../setup/environments.mjs';
import { ensureToolchain } from '../setup/toolchain.mjs';
import { CleanResults } from './tidy/clean-results.mjs';
import { commandsFor, withInputs } from './tidy/commands.mjs';
import { precompiledHeaders } from './tidy/precompile.mjs';

const CONFIG = join(root, '.clang-tidy');
const OPTIONS = ['--quiet'];

async function cleanResultsOf(tidy) {
  const version = await run(tidy, ['--version'], { quiet: true });
  const checker = [version, OPTIONS, readFileSync(CONFIG)].join('\n');
  return new CleanResults({ folder: join(cacheDir, 'clang-tidy'), checkout: root, checker });
}

async function checkAll(commands, folder) {
  const [tools] = await ensureEnvironments(CLANG_TOOLS);
  const tidy = programIn(tools, 'clang-tidy');
  const clean = await cleanResultsOf(tidy);
  const scanned = await withInputs(commands, folder, programIn(tools, 'clang-scan-deps'));
  const unchecked = scanned.filter((command) => !clean.has(command));
  const passed = commands.length - unchecked.length;
  progress(`running clang-tidy on ${unchecked.length} files; ${passed} have passed as they are`);

  const precompiledFor = precompiledHeaders(unchecked, folder, programIn(tools, 'clang-22'));
  async function check(command) {
    const header = await precompiledFor(command);
    const extra = header ? ['--extra-arg=-include-pch', `--extra-arg=${header}`] : [];
    const args = ['-p', folder, `--config-file=${CONFIG}`, ...OPTIONS, ...extra, command.file];
    await run(tidy, args, { quiet: true });
  }

  let failed = 0;
  await forEachAtOnce(unchecked, availableParallelism(), async (command) => {
    try {
      await clean.record(command, () => check(command));
    } catch (error) {
      console.error(error.message);
      failed++;
    }
  });
  if (failed > 0) throw new ScriptError(`clang-tidy found problems in ${failed} files`);
}

export async function clangTidy(files) {
  const paths = files.filter((file) => file.endsWith('.cc')).map((file) => join(root, file));
  if (paths.length === 0) return;
  const commands = await commandsFor(paths, await ensureToolchain());
  if (commands.length === 0) return;
  const folder = mkdtempSync(join(tmpdir(), 'tensorloom-tidy-'));
  try {
    await checkAll(commands, folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
