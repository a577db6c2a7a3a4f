import { writeFileSync } from 'node:fs';

const model = await tl.loadModel('frozen.pb');
const inputs = { ids: [2, 0, 5] };
