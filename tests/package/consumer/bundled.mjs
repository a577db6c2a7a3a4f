import * as tl from 'tensorloom';
import * as webgpu from 'tensorloom/webgpu';

import { exercise } from './exercise.mjs';
import { report, resultOf } from './report.mjs';

report(
  location.search === '?worker'
    ? resultOf(new Worker(new URL('./bundled-worker.mjs', import.meta.url), { type: 'module' }))
    : exercise(tl, webgpu),
);
