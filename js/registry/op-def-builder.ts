// Making and comparing OpDefs, which running an op never needs.

import { equals } from '@bufbuild/protobuf';
import { describeValue, invalidArgument } from '../base/errors.js';
import type { OpDef as OpDefProto } from '../generated/messages.js';
import { registry, schemaOf } from '../proto/schema.js';
import { OpDefDraft } from './op-def-draft.js';
import { OpDef } from './op-def.js';

/** @internal */
export function areEqualOpDefs(a: OpDefProto, b: OpDefProto): boolean {
  return equals(schemaOf('OpDef'), a, b, { registry: registry(), unknown: true });
}

/**
 * A mutable OpDef, from `OpDef.newBuilder()` or `opDef.toBuilder()`. Args and attrs are plain
 * objects, or the strings of TensorFlow's `REGISTER_OP`.
 *
 * @example
 * const opDef = tl.OpDef.newBuilder()
 *   .setName('Scale')
 *   .addInputArg('x: T')
 *   .addOutputArg({ name: 'y', typeAttr: 'T' })
 *   .addAttr('T: {float, int32} = DT_FLOAT')
 *   .addAttr({ name: 'factor', type: 'float', defaultValue: 2 })
 *   .build();
 */
export class OpDefBuilder extends OpDefDraft {
  /** Takes the fields that `other` sets, and appends its args and attrs. */
  mergeFrom(other: OpDef): this {
    if (other instanceof OpDef) return this.mergeBinary(other.toBinary());
    throw invalidArgument(`Expected an OpDef, but got ${describeValue(other)}`);
  }

  /**
   * Checks the names and returns the OpDef; the builder stays usable. Whether types, defaults and
   * constraints agree is checked by `registerOp`.
   */
  build(): OpDef {
    return OpDef.parseFrom(this.toCheckedBinary());
  }
}
