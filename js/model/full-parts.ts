// Gives shared classes the code that `tensorloom/lite` goes without. For bundlers, the calls are made
// only if a program imports something that needs them (scripts/build/full-entry.mjs).

import { textToBinary } from '../proto/text-parser.js';
import { areEqualOpDefs, OpDefBuilder } from '../registry/op-def-builder.js';
import { opDefTools } from '../registry/op-def.js';
import { textReader } from '../registry/text-reader.js';
import * as savingCode from './export/saving.js';
import { saving } from './saving.js';

/** @internal */
export function provideTextAndOpDefs(): void {
  textReader.provide(textToBinary);
  opDefTools.provide({ newBuilder: () => new OpDefBuilder(), areEqual: areEqualOpDefs });
}

/** @internal */
export function provideAll(): void {
  provideTextAndOpDefs();
  saving.provide(savingCode);
}
