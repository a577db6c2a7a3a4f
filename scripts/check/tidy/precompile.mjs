// Precompiles standard headers for sources that would each parse them. A source gets only headers
// that it includes anyway before any code of ours, so no missing include is hidden.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { writeText } from '../../lib/files.mjs';
import { root } from '../../lib/paths.mjs';
import { run } from '../../lib/process.mjs';

// Fewer sources do better to share a smaller set of headers with others.
const MIN_SOURCES = 10;

/** The standard headers that `file` includes, through our `headers` too, before anything else. */
export function leadingIncludes(file, headers) {
  const names = new Set();
  const seen = new Set();
  const onlyIncludes = (path) => {
    if (seen.has(path)) return true;
    seen.add(path);
    const lines = readFileSync(path, 'utf8').split('\n');
    return lines.every((line) => {
      const [, system, quoted] = /^#include (?:<(.+?)>|"(.+?)")/.exec(line) ?? [];
      if (system && /^\w+$/.test(system)) names.add(system);
      if (!quoted) return system || /^(\/\/.*|#pragma once)?$/.test(line);
      const found = headers.filter((header) => header.endsWith(`/${quoted}`));
      return found.length === 1 && onlyIncludes(found[0]);
    });
  };
  onlyIncludes(file);
  return names;
}

/** Returns `{ names, sources }` for each set of headers that is worth precompiling. */
export function groupByHeaders(sources) {
  const groups = [];
  let left = sources;
  for (const { compiler, flags, names } of sources.toSorted(
    (a, b) => b.names.size - a.names.size,
  )) {
    const canUse = (source) =>
      source.compiler === compiler &&
      source.flags === flags &&
      [...names].every((name) => source.names.has(name));
    const users = left.filter(canUse);
    if (names.size === 0 || users.length < MIN_SOURCES) continue;
    groups.push({ names, sources: users });
    left = left.filter((source) => !canUse(source));
  }
  return groups;
}

/** Returns a function that gives a command's precompiled header, if any, making it on first use. */
export function precompiledHeaders(commands, folder, clang) {
  const sources = commands.map((command) => {
    const headers = command.inputs.filter((path) => path.startsWith(root));
    return { ...command, names: leadingIncludes(command.file, [...new Set(headers)]) };
  });
  const groups = groupByHeaders(sources);

  async function precompile({ names, sources: [{ directory, compiler, flags }] }, header) {
    writeText(header, [...names].map((name) => `#include <${name}>\n`).join(''));
    writeText(`${header}.flags`, flags);
    const output = [
      '-fpch-instantiate-templates',
      '-xc++-header',
      '-c',
      header,
      '-o',
      `${header}.pch`,
    ];
    // Under the compiler's name it finds the compiler's configuration, as clang-tidy does.
    const args = ['-no-canonical-prefixes', `@${header}.flags`, ...output];
    await run(clang, args, { cwd: directory, argv0: compiler, quiet: true });
    return `${header}.pch`;
  }

  return ({ file }) => {
    const index = groups.findIndex((group) => group.sources.some((each) => each.file === file));
    if (index < 0) return undefined;
    return (groups[index].made ??= precompile(groups[index], join(folder, `${index}.h`)));
  };
}
