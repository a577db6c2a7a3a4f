// Loads a model in a process of its own, and prints by how many bytes its peak memory grew.
import { readFileSync } from 'node:fs';

import * as tl from 'tensorloom';

// The figure from resourceUsage() starts at that of the parent process.
const status = (field) =>
  1024 *
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync('/proc/self/status', 'utf8'))[1]);

const [source, warmUp] = process.argv.slice(2);
await tl.init({ threads: 1 });
(await tl.loadModel(warmUp)).dispose();
const before = status('VmRSS');
const model = await tl.loadModel(source);
console.log(status('VmHWM') - before);
model.dispose();
