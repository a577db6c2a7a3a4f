import * as tl from 'tensorloom';
import * as webgpu from 'tensorloom/webgpu';

import { exercise } from './exercise.mjs';

console.log(JSON.stringify(await exercise(tl, webgpu)));
