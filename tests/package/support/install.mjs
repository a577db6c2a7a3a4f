// Packs dist/ as it was last built, and installs the tarball into a project outside the checkout.
import { cpSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { root } from '../../../scripts/lib/paths.mjs';
import { run } from '../../../scripts/lib/process.mjs';
import { tfliteFiles } from '../../api/support/tflite-files.mjs';

const MODELS = {
  'frozen.pb': 'tests/fixtures/graphs/embedding_classifier.pb',
  saved_model: 'tests/fixtures/training/fine_tuning_model',
  'strokes.keras': 'examples/strokes.keras',
};

const newFolder = () => realpathSync(mkdtempSync(join(tmpdir(), 'tensorloom-consumer-')));

/** Returns a folder that holds a copy of tests/package/consumer, and models to load. */
export function makeConsumer(folder = newFolder()) {
  cpSync(join(root, 'tests/package/consumer'), folder, { recursive: true });
  for (const [name, fixture] of Object.entries(MODELS)) {
    cpSync(join(root, fixture), join(folder, name), { recursive: true });
  }
  writeFileSync(join(folder, 'model.tflite'), tfliteFiles().get('classifier (int8)'));
  return folder;
}

/** The same, with the package installed. */
export async function installConsumer(folder) {
  const cwd = makeConsumer(folder);
  const quiet = true;
  await run('npm', ['pack', '--ignore-scripts', '--pack-destination', cwd], { quiet });
  const tarball = readdirSync(cwd).find((name) => name.endsWith('.tgz'));
  await run('npm', ['install', '--ignore-scripts', '--offline', `./${tarball}`], { cwd, quiet });
  return cwd;
}

export async function setup(project) {
  // Other projects are made beside the consumer.
  const parent = newFolder();
  project.provide('consumer', await installConsumer(join(parent, 'consumer')));
  return () => rmSync(parent, { recursive: true });
}
