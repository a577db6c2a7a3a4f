// Formats files, or checks that they are formatted: C++ with clang-format, the rest with Prettier.
import { run, runNpmTool } from '../lib/process.mjs';
import { CLANG_TOOLS, ensureEnvironments, programIn } from '../setup/environments.mjs';

export async function formatCpp(files, { check }) {
  const sources = files.filter((file) => /\.(cc|h)$/.test(file));
  if (sources.length === 0) return;
  const [tools] = await ensureEnvironments(CLANG_TOOLS);
  const mode = check ? ['--dry-run', '--Werror'] : ['-i'];
  await run(programIn(tools, 'clang-format'), [...mode, ...sources]);
}

export async function formatWeb(files, { check }) {
  const sources = files.filter((file) => /\.([cm]?[jt]sx?|json|html|css)$/.test(file));
  if (sources.length === 0) return;
  await runNpmTool('prettier', [check ? '--check' : '--write', '--log-level=warn', ...sources]);
}
