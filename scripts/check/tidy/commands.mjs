// How sources are compiled: as Emscripten does it, or else as the native build does.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { buildTargets } from '../../build/cmake.mjs';
import { buildNative } from '../../build/native.mjs';
import { configureWasm, wasmBuildDir } from '../../build/wasm.mjs';
import { writeText } from '../../lib/files.mjs';
import { run } from '../../lib/process.mjs';

/**
 * A build's commands for `paths`, with `moreFlags`. They lose the build's precompiled header, so a
 * missing include is an error here.
 */
function commandsIn(buildDir, paths, moreFlags) {
  const all = JSON.parse(readFileSync(join(buildDir, 'compile_commands.json'), 'utf8'));
  return paths.flatMap((path) => {
    const entry = all.find(({ file, command }) => file === path && !/-mrelaxed-simd/.test(command));
    if (!entry) return [];
    const command = entry.command.replace(/-Xclang -include-pch -Xclang .*\.pch"?/, '');
    const [, quoted, plain, flags] = /^(?:"(.*?)"|(\S+)) (.*) -o /.exec(command);
    const compiler = quoted ?? plain;
    return { file: path, directory: entry.directory, compiler, flags: `${flags} ${moreFlags}` };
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

/** Returns `{ file, directory, compiler, flags }` for each of `paths` that a build compiles. */
export async function commandsFor(paths, toolchain) {
  const commands = await wasmCommands(paths, toolchain);
  const others = paths.filter((path) => !commands.some(({ file }) => file === path));
  return [...commands, ...(await nativeCommands(others, toolchain))];
}

/** Writes the commands where clang's tools look for them, and returns the file's path. */
function writeDatabase(folder, commands) {
  const entries = commands.map(({ file, directory, compiler, flags }, index) => {
    return { file, directory, command: `"${compiler}" ${flags} -o ${index} -c "${file}"` };
  });
  const path = join(folder, 'compile_commands.json');
  writeText(path, JSON.stringify(entries));
  return path;
}

/**
 * The commands, each with its `inputs`: the source, and every file that it includes. It leaves their
 * database in `folder`.
 */
export async function withInputs(commands, folder, scanner) {
  const database = `-compilation-database=${writeDatabase(folder, commands)}`;
  const rules = String(await run(scanner, [database], { quiet: true }));
  const scanned = [];
  // They are rules for Make, in any order, whose targets are the outputs named above.
  for (const rule of rules.replaceAll('\\\n', ' ').trim().split('\n')) {
    const [target, ...words] = rule.match(/(\\ |\S)+/g);
    const inputs = words.map((word) => word.replace(/\\([ #])|\$(\$)/g, '$1$2'));
    scanned[parseInt(target)] = inputs;
  }
  return commands.map((command, index) => ({ ...command, inputs: scanned[index] }));
}
