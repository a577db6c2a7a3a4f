// The runtime is loaded once, so each of these has a process of its own.

import { execFileSync } from 'node:child_process';

import { expect, test } from 'vitest';

function printedBy(program: string): string {
  const args = ['--input-type=module', '-e', program];
  return execFileSync(process.execPath, args, { encoding: 'utf8' }).trim();
}

test('entry points that are imported together share the full runtime', () => {
  const printed = printedBy(`
    import * as lite from 'tensorloom/lite';
    import * as tl from 'tensorloom';
    await lite.init();
    console.log(lite.add(tl.tan(lite.tensor(0)), 1).array());`);
  expect(printed).toBe('1');
});

test('once lite has loaded, what it lacks is refused through either', () => {
  const printed = printedBy(`
    await (await import('tensorloom/lite')).init();
    const tl = await import('tensorloom');
    await tl.init();
    for (const call of [() => tl.tan(0), () => tl.valueAndGrads(() => tl.tensor(1), [])]) {
      try { call(); } catch ({ code, message }) { console.log(code, message); }
    }`);
  expect(printed).toMatch(/^UNIMPLEMENTED The op Tan is not in .*\nUNIMPLEMENTED Training is not/);
});

test("the full entry point refuses lite's module", () => {
  const printed = printedBy(`
    import * as tl from 'tensorloom';
    await tl.init({ wasmUrl: 'dist/tensorloom.lite.wasm' }).catch(({ message }) => console.log(message));`);
  expect(printed).toMatch(/it is one of 'tensorloom\/lite'/);
});
