// Writes tests/fixtures/saved/tensorloom-VERSION: a checkpoint and a SavedModel that every later
// version must open. Run it when what is written changes, and never replace an older folder.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import * as tl from 'tensorloom';

import { root } from './lib/paths.mjs';

const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const folder = join(root, 'tests', 'fixtures', 'saved', `tensorloom-${version}`);
mkdirSync(folder);

// tests/api/model/earlier-versions.test.ts goes on with the same model.
await tl.init();
const table = tl.variable(tl.random.normal([6, 3], { seed: 1 }), { name: 'table' });
const kernel = tl.variable(tl.random.normal([3, 2], { seed: 2 }), { name: 'kernel' });
const optimizer = new tl.optimizers.Adam({ learningRate: 0.1 });
const predict = (ids) => tl.matmul(tl.gather(table, ids), kernel);
const loss = (ids) => tl.reduceMean(tl.square(tl.sub(predict(ids), 1)));
const step = (ids) => optimizer.minimize(() => loss(ids), [table, kernel]);
const ids = [0, 4, 0];
step(ids);

const inputSignature = [{ name: 'ids', dtype: 'int32', shape: [null] }];
await tl.saveCheckpoint(join(folder, 'checkpoint', 'ckpt'), { table, kernel, optimizer });
await tl.saveModel(join(folder, 'model'), {
  serving_default: tl.trace(predict, { inputSignature }),
  train: tl.trace(step, { inputSignature }),
});
const losses = [1, 2, 3].map(() => step(ids).array());
const predictions = [...predict(ids).data()];
writeFileSync(join(folder, 'expected.json'), `${JSON.stringify({ ids, losses, predictions })}\n`);
