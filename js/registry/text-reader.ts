// Reading protobuf text at once. A loader can wait, so it imports the parser itself.

import type { textToBinary } from '../proto/text-parser.js';
import { FullPart } from '../wasm/editions/full-part.js';

export const textReader = new FullPart<typeof textToBinary>('Parsing text, but for loadModel(),');
