// Runs clang-tidy over C++ sources: as Emscripten compiles them, or else as the native build does.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';

import { buildTargets } from '../build/cmake.mjs';
import { buildNative } from '../build/native.mjs';
import { configureWasm, wasmBuildDir } from '../build/wasm.mjs';
import { writeText } from '../lib/files.mjs';
import { root } from '../lib/paths.mjs';
import { ScriptError, progress, run } from '../lib/process.mjs';
import { CLANG_TOOLS, ensureEnvironments, programIn } from '../setup/environments.mjs';
import { ensureToolchain } from '../setup/toolchain.mjs';

/**
 * A build's compile commands for `paths`, with further `flags`. They lose the precompiled header,
 * so a missing include is an error here.
 */
function commandsIn(buildDir, paths, flags) {
  const all = JSON.parse(readFileSync(join(buildDir, 'compile_commands.json'), 'utf8'));
  return paths.flatMap((path) => {
    const entry = all.find(({ file, command }) => file === path && !/-mrelaxed-simd/.test(command));
    const command = entry?.command.replace(/-Xclang -include-pch -Xclang .*\.pch"?/, '');
    return entry ? [{ ...entry, command: `${command} ${flags}` }] : [];
  });
}

const ask = async (compiler, args, env) =>
  `${await run(compiler, args, { env, quiet: true })}`.trim();

const resourceFlag = async (compiler, env) =>
  `-resource-dir="${await ask(compiler, ['-print-resource-dir'], env)}"`;

async function wasmCommands(paths, toolchain) {
  const { env } = toolchain;
  await configureWasm(toolchain);
  await buildTargets(wasmBuildDir, ['tensorloom_proto_headers'], env);
  const target = await ask('em++', ['-fwasm-exceptions', '-msimd128', '--cflags'], env);
  return commandsIn(wasmBuildDir, paths, `${target} ${await resourceFlag('em++', env)}`);
}

async function nativeCommands(paths, toolchain) {
  if (paths.length === 0) return [];
  // These sources include the `ops::` classes, which only a build generates.
  const folder = await buildNative(toolchain, ['tensorloom_client']);
  return commandsIn(folder, paths, await resourceFlag('clang++', toolchain.env));
}

export async function clangTidy(files) {
  const paths = files.filter((file) => file.endsWith('.cc')).map((file) => join(root, file));
  if (paths.length === 0) return;
  const toolchain = await ensureToolchain();
  const [tools] = await ensureEnvironments(CLANG_TOOLS);
  const commands = await wasmCommands(paths, toolchain);
  const others = paths.filter((path) => !commands.some(({ file }) => file === path));
  commands.push(...(await nativeCommands(others, toolchain)));
  const folder = join(root, 'build', 'tidy');
  writeText(join(folder, 'compile_commands.json'), JSON.stringify(commands));

  const queue = commands.map(({ file }) => file);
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
