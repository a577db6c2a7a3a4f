// What saves clang-tidy time must not hide a finding.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { afterAll, describe, expect, test } from 'vitest';

import { CleanResults } from '../../scripts/check/tidy/clean-results.mjs';
import { groupByHeaders, leadingIncludes } from '../../scripts/check/tidy/precompile.mjs';
import { writeText } from '../../scripts/lib/files.mjs';

const folder = mkdtempSync(join(tmpdir(), 'tensorloom-tidy-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name, ...lines) {
  writeText(join(folder, name), lines.join('\n'));
  return join(folder, name);
}

describe('precompiled headers', () => {
  test('hold only what is included before the first code', () => {
    const headers = [
      write('a/list.h', '// Lists.', '#pragma once', '', '#include <span>', '#include "a/code.h"'),
      write('a/code.h', '#include <string>', 'std::map<int, int> m;', '#include <set>'),
    ];
    const source = write('a.cc', '#include <vector>', '#include "a/list.h"', '#include <map>');
    expect([...leadingIncludes(source, headers)]).toEqual(['vector', 'span', 'string']);
  });

  test('hold nothing that is conditional, or follows a definition', () => {
    const source = write('b.cc', '#include <bit>', '#ifdef X', '#include <map>', '#endif');
    expect([...leadingIncludes(source, [])]).toEqual(['bit']);
    expect([...leadingIncludes(write('c.cc', '#define X', '#include <map>'), [])]).toEqual([]);
  });

  test('go only to sources with the same flags that include them all', () => {
    const source = (flags, ...names) => ({ compiler: 'c++', flags, names: new Set(names) });
    const users = Array.from({ length: 9 }, () => source('-O2', 'map', 'set'));
    users.push(source('-O2', 'bit', 'map', 'set'));
    const others = [source('-O2', 'map'), source('-Oz', 'map', 'set')];
    expect(groupByHeaders([...others, ...users])).toEqual([
      { names: new Set(['map', 'set']), sources: users },
    ]);
  });
});

describe('a clean result', () => {
  const resultsIn = (name, checker = 'version 1') =>
    new CleanResults({ folder: join(folder, 'clean'), checkout: join(folder, name), checker });
  const commandIn = (name, header, flags = '-O2') => ({
    compiler: 'c++',
    flags: `-I${join(folder, name)}/src ${flags}`,
    inputs: [write(`${name}/a.cc`, 'source'), write(`${name}/a.h`, header)],
  });

  test('serves every checkout, until an input, a flag or the checker changes', async () => {
    await resultsIn('one').record(commandIn('one', 'header'), () => {});
    const results = resultsIn('two');
    expect(results.has(commandIn('two', 'header'))).toBe(true);
    expect(results.has(commandIn('two', 'header', '-O3'))).toBe(false);
    expect(resultsIn('two', 'version 2').has(commandIn('two', 'header'))).toBe(false);
    expect(results.has(commandIn('two', 'another header'))).toBe(false);
  });

  test('is not kept after a failure, or if an input changes during the check', async () => {
    const results = resultsIn('three');
    const command = commandIn('three', 'faulty');
    const fail = () => Promise.reject(new Error('a finding'));
    await expect(results.record(command, fail)).rejects.toThrow('a finding');
    await results.record(command, () => write('three/a.h', 'corrected'));
    expect(results.has(commandIn('three', 'faulty'))).toBe(false);
  });
});
