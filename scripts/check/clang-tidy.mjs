// Runs clang-tidy over sources of the WebAssembly module, as Emscripten compiles them.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';

import { buildTargets } from '../build/cmake.mjs';
import { configureWasm, wasmBuildDir } from '../build/wasm.mjs';
import { writeText } from '../lib/files.mjs';
import { root } from '../lib/paths.mjs';
import { ScriptError, progress, run } from '../lib/process.mjs';
import { CLANG_TOOLS, ensureEnvironments, programIn } from '../setup/environments.mjs';
import { ensureToolchain } from '../setup/toolchain.mjs';

/**
 * Writes the build's compile commands for `files` as plain clang would take them, and returns the
 * files that have one. They lose the precompiled header, so a missing include is an error here.
 */
async function writeCompileCommands(folder, files, env) {
  const ask = async (...args) => `${await run('em++', args, { env, quiet: true })}`.trim();
  const targetFlags = await ask('-fwasm-exceptions', '-msimd128', '--cflags');
  const flags = `${targetFlags} -resource-dir="${await ask('-print-resource-dir')}"`;
  const wanted = new Set(files.map((file) => join(root, file)));
  const commands = JSON.parse(readFileSync(join(wasmBuildDir, 'compile_commands.json'), 'utf8'))
    .filter(({ file, command }) => wanted.has(file) && !command.includes('-mrelaxed-simd'))
    .map(({ command, ...rest }) => ({
      ...rest,
      command: `${command.replace(/-Xclang -include-pch -Xclang .*\.pch"?/, '')} ${flags}`,
    }));
  writeText(join(folder, 'compile_commands.json'), JSON.stringify(commands));
  return commands.map(({ file }) => file);
}

export async function clangTidy(files) {
  if (!files.some((file) => file.endsWith('.cc'))) return;
  const toolchain = await ensureToolchain();
  const [tools] = await ensureEnvironments(CLANG_TOOLS);
  await configureWasm(toolchain);
  await buildTargets(wasmBuildDir, ['tensorloom_proto_headers'], toolchain.env);

  const folder = join(root, 'build', 'tidy');
  const queue = await writeCompileCommands(folder, files, toolchain.env);
  progress(`running clang-tidy on ${queue.length} files`);
  let failed = 0;
  const work = async () => {
    for (let file; (file = queue.pop());) {
      const args = ['-p', folder, '--quiet', file];
      await run(programIn(tools, 'clang-tidy'), args, { quiet: true }).catch((error) => {
        console.error(error.message);
        failed++;
      });
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failed > 0) throw new ScriptError(`clang-tidy found problems in ${failed} files`);
}
