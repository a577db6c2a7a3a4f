// Tests that put their questions to one Python process, before any of them runs.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import * as tl from 'tensorloom';
import { afterAll, beforeAll, test } from 'vitest';

import { Jobs } from './tensorflow.js';

/** Call it at the top of a file of tests. `script` answers the jobs. */
export function testsWithPython(script?: string) {
  const scratch = mkdtempSync(join(tmpdir(), 'tensorloom-'));
  const jobs = new Jobs(script);
  const preparations: (() => Promise<unknown>)[] = [];

  beforeAll(async () => {
    await tl.init();
    for (const prepare of preparations) await prepare();
    jobs.run();
  }, 900_000);

  afterAll(() => rmSync(scratch, { recursive: true }));

  /** `prepare` adds jobs before Python starts, and returns the check of their answers. */
  function testWithPython(name: string, prepare: (folder: string) => Promise<() => unknown>) {
    const folder = join(scratch, String(preparations.length));
    let prepared: ReturnType<typeof prepare>;
    // A failure belongs to its own test.
    preparations.push(() => (prepared = prepare(folder)).catch(() => undefined));
    test(name, async () => void (await (await prepared)()));
  }

  return { jobs, testWithPython };
}
