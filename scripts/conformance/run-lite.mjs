// Runs the recorded models on `tensorloom/lite`. Each must give its answers or be refused for what
// lite lacks, and those that are required must not be refused.
// Usage: node scripts/conformance/run-lite.mjs CONFORMANCE_FOLDER [--device webgpu] [PART...]
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

import { writeText } from '../lib/files.mjs';
import { distDir, root } from '../lib/paths.mjs';
import { main, progress, ScriptError } from '../lib/process.mjs';

const PARTS = ['models', 'keras', 'layers', 'tflite', 'tflite-ops'];
const REQUIRED = [
  'dl4j_lenet',
  'dl4j_nested_while_txt',
  'espcn_x3',
  'fsrcnn_x2',
  'keras3_convnet',
  'keras3_lstm',
  'keras3_transformer',
  'mtcnn',
  'tf2_decoder_cache',
  'tfjs_facemesh',
  'tfjs_magika',
];
// The runner cuts a long message short, and the entry points' names come last. Code that comes on
// demand must be there when a model needs it.
const REFUSAL = /threw UNIMPLEMENTED: (?!The code for this call)/;

/** The runner loads `tensorloom` from a folder. In this one, that is the lite entry point. */
function writeAlias() {
  const folder = join(root, 'build', 'lite-as-tensorloom');
  const exports = { '.': './lite.cjs', './webgpu': './webgpu.cjs' };
  writeText(join(folder, 'package.json'), JSON.stringify({ name: 'tensorloom', exports }));
  for (const file of Object.values(exports)) {
    const target = JSON.stringify(join(distDir, file));
    writeText(join(folder, file), `module.exports = require(${target});\n`);
  }
  return folder;
}

await main(() => {
  const options = { device: { type: 'string' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [conformance, ...parts] = positionals;
  const args = [join(conformance, 'run.mjs'), '--verbose', '--min=0', '--package', writeAlias()];
  if (values.device) args.push('--device', values.device);
  args.push(...(parts.length > 0 ? parts : PARTS).map((part) => join(conformance, part)));
  const { status, stdout } = spawnSync(process.execPath, args, {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  process.stdout.write(stdout);
  if (status !== 0) throw new ScriptError('the runner failed');

  const required = [...REQUIRED, ...readdirSync(join(conformance, 'tflite'))];
  const reports = stdout.matchAll(/^(\S+): \d+ of \d+ fail\n((?: {2}.*\n)+)/gm);
  const isRefused = (lines) =>
    lines
      .trim()
      .split('\n')
      .every((line) => REFUSAL.test(line));
  const wrong = [...reports].filter(
    ([, name, lines]) => required.includes(name) || !isRefused(lines),
  );
  if (wrong.length > 0)
    throw new ScriptError(`lite fails ${wrong.map(([, name]) => name).join(', ')}`);
  progress('lite refused only what it leaves out');
});
