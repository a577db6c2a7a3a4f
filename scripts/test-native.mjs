// Runs tests/cpp under the sanitizers. Usage: npm run test:native [-- 'Suite.*']
import { parseArgs } from 'node:util';

import { buildNativeTests } from './build/native.mjs';
import { main, run } from './lib/process.mjs';
import { ensureToolchain } from './setup/toolchain.mjs';

await main(async () => {
  const { positionals } = parseArgs({ allowPositionals: true });
  const toolchain = await ensureToolchain();
  const program = await buildNativeTests(toolchain);
  const filter = `--gtest_filter=${positionals.join(':') || '*'}`;
  const env = { UBSAN_OPTIONS: 'print_stacktrace=1', ...toolchain.env };
  await run(program, ['--gtest_brief=1', '--gtest_fail_if_no_test_linked', filter], { env });
});
