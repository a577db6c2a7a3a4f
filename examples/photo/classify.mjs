// Usage: node examples/photo/classify.mjs [PHOTO]
import { readFile } from 'node:fs/promises';

import * as tl from 'tensorloom';

const model = await tl.loadModel(new URL('ground.keras', import.meta.url));
const file = await readFile(process.argv[2] ?? new URL('photo.jpg', import.meta.url));
const pixels = await tl.image.decode(file, { channels: 3 });
const scores = model.predict(tl.expandDims(tl.image.resize(pixels, [64, 64]), 0));
const best = tl.argMax(scores, { axis: 1 }).item();
console.log(['brick', 'grass', 'gravel'][best]);
