import * as tl from 'tensorloom';
import * as webgpu from 'tensorloom/webgpu';

import { exercise } from './exercise.mjs';

exercise(tl, webgpu).then(postMessage, (error) => postMessage({ error: error.message }));
