// Runs the code samples of the manual. docs/building.md says how to write them.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

import { transformSync } from 'esbuild';
import * as tl from 'tensorloom';
import { describe, expect, onTestFinished, test } from 'vitest';

import { listFiles } from '../../scripts/lib/files.mjs';
import { root } from '../../scripts/lib/paths.mjs';
import { graphModelFiles } from '../api/support/graph-model.mjs';
import { tfliteFiles } from '../api/support/tflite-files.mjs';
import { hasGpu } from '../webgpu/support/adapter.mjs';
import { programOf, samplesOf } from './support/program.mjs';

/** The files that samples may open, and which fixture each is. */
const FILES = {
  saved_model: 'training/fine_tuning_model',
  linear: 'models/linear',
  'tests/fixtures/models/linear': 'models/linear',
  recommender: 'models/recommender',
  'frozen.pb': 'graphs/embedding_classifier.pb',
  'ids.npy': 'npy/ids.npy',
};

const TFLITE_FILES = {
  'classifier.tflite': 'classifier (float32)',
  'classifier_int8.tflite': 'classifier (int8)',
  'counter.tflite': 'signatures',
};

const read = (path) => fs.readFileSync(join(root, path), 'utf8');

/** A project that has those files, a TensorFlow.js model, and depends on the package as it was last built. */
function makeFolder() {
  const folder = fs.mkdtempSync(join(tmpdir(), 'tensorloom-docs-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  for (const [name, fixture] of Object.entries(FILES)) {
    fs.cpSync(join(root, 'tests/fixtures', fixture), join(folder, name), { recursive: true });
  }
  fs.cpSync(join(root, 'examples/strokes.keras'), join(folder, 'base.keras'));
  fs.cpSync(join(root, 'examples/photo'), folder, { recursive: true });
  fs.cpSync(join(root, 'examples'), join(folder, 'examples'), { recursive: true });
  for (const [name, recorded] of Object.entries(TFLITE_FILES))
    fs.writeFileSync(join(folder, name), tfliteFiles().get(recorded));
  fs.mkdirSync(join(folder, 'web_model'));
  for (const [name, bytes] of graphModelFiles())
    fs.writeFileSync(join(folder, 'web_model', name), bytes);
  fs.mkdirSync(join(folder, 'node_modules'));
  fs.symlinkSync(root, join(folder, 'node_modules/tensorloom'));
  return folder;
}

function runIn(cwd, program, args) {
  const { status, stderr } = spawnSync(program, args, { cwd, encoding: 'utf8', timeout: 100_000 });
  return { status, stderr };
}

function runSamples(page, samples) {
  const folder = makeFolder();
  fs.writeFileSync(join(folder, 'page.mjs'), programOf(page, samples));
  return runIn(folder, process.execPath, ['page.mjs']);
}

function expectSuccess({ status, stderr }) {
  expect(status, stderr).toBe(0);
}

/** What comes before a page's samples. A page that calls `init` or imports `tl` is run as it is. */
function setupOf(page, samples) {
  const path = `tests/docs/setup/${basename(page, '.md')}.mjs`;
  const setup = fs.existsSync(join(root, path)) ? read(path) : '';
  const startsItself = /\btl\.init\(|^import \* as tl /m.test(setup || samples[0].code);
  return { code: startsItself ? setup : `await tl.init();${setup}`, line: 0 };
}

describe.each(['README.md', ...listFiles('docs', /\.md$/)])('%s', (page) => {
  const markdown = read(page);
  const samples = samplesOf(markdown);
  const runnable = samples.filter(({ runs }) => runs);
  const others = samples.filter(({ isScript, runs }) => isScript && !runs);
  const commands = samples
    .filter(({ language }) => language === 'sh')
    .flatMap(({ code }) => code.match(/^npx tensorloom (.*\\\n)*.*/gm) ?? []);

  test('the members of `tl` that it names exist', () => {
    const names = markdown.match(/\btl(\.\w+)+/g) ?? [];
    const find = (name) => name.split('.').reduce((owner, key) => owner?.[key], { tl });
    // A page may register ops of its own.
    expect(names.filter((name) => !name.startsWith('tl.rawOps.') && !find(name))).toEqual([]);
  });

  if (runnable.length > 0) {
    const lacksGpu = !hasGpu && runnable.some(({ code }) => code.includes('enableWebGPU'));
    test.skipIf(lacksGpu)('its samples run, and give what they show', () => {
      expectSuccess(runSamples(page, [setupOf(page, runnable), ...runnable]));
    });
  }

  if (others.length > 0) {
    test('its samples that are not for Node parse', () => {
      for (const { code } of others)
        expect(() => transformSync(code, { loader: 'ts' })).not.toThrow();
    });
  }

  if (commands.length > 0) {
    test('its commands succeed', () => {
      const npx = 'npx() { shift; "$0" node_modules/tensorloom/dist/cli.cjs "$@"; }';
      const script = [npx, ...commands].join('\n');
      expectSuccess(runIn(makeFolder(), 'sh', ['-exc', script, process.execPath]));
    });
  }
});

test.each([
  ['a wrong value', 'tl.add(1, 1); // 3', 'shows 3'],
  ['a wrong length', 'console.log(tl.range(3)); // [0, 1]', 'shows [ 0, 1 ]'],
  ['an error', 'tl.gather([1], [1]);', 'is not in [0, 1)'],
])('a sample with %s fails, and is located', (_, line, message) => {
  const samples = samplesOf(`Text\n\n\`\`\`js\nawait tl.init();\n${line}\n\`\`\`\n`);
  const { status, stderr } = runSamples('page.md', samples);
  expect(stderr).toContain(message);
  expect(stderr).toContain('page.md:5');
  expect(status).toBe(1);
});
