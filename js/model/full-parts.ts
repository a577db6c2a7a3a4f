// Importing this file gives shared classes the code that `tensorloom/lite` goes without.

import { textToBinary } from '../proto/text-parser.js';
import { areEqualOpDefs, OpDefBuilder } from '../registry/op-def-builder.js';
import { opDefTools } from '../registry/op-def.js';
import { textReader } from '../registry/text-reader.js';
import * as savingCode from './export/saving.js';
import { saving } from './saving.js';

textReader.provide(textToBinary);
opDefTools.provide({ newBuilder: () => new OpDefBuilder(), areEqual: areEqualOpDefs });
saving.provide(savingCode);
