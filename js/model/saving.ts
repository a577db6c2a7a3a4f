// A model is saved with the values of the moment, so it cannot wait for this code to be imported.

import { FullPart } from '../wasm/editions/full-part.js';
import type * as code from './export/saving.js';

export const saving = new FullPart<typeof code>('Saving');
