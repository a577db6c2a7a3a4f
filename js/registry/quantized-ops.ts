// The private ops of quantized models. The code that spells them out comes with the loader that
// makes them, so that no other program downloads it.

import type { GraphDef } from '../generated/messages.js';

/** Changes the graph in place, and returns whether it had any. */
type Speller = (graphDef: GraphDef) => boolean;

let speller: Speller | undefined;

export const isQuantizedOp = (op: string) => /^_(Quantize$|Dequantize$|Int8|DynamicRange)/.test(op);

/** Absent until a file with such ops may have been opened. */
export const quantizedOpSpeller = () => speller;

export function setQuantizedOpSpeller(given: Speller): void {
  speller = given;
}
