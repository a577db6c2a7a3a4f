// The setters of an OpDef's builder, in the manner of the protobuf Java builders.

import { clone, merge } from '@bufbuild/protobuf';
import { describeValue, invalidArgument } from '../base/errors.js';
import {
  expectType,
  writeArgDef,
  writeAttrDef,
  type ArgDefInit,
  type AttrDefInit,
  type OpDeprecation,
} from './op-def-fields.js';
import { parseArgSpec, parseAttrSpec, resolveArgSpec } from './op-def-spec.js';
import { createMessage, decodeMessage, encodeMessage } from '../proto/codec.js';
import type { OpDef_ArgDef, OpDef_AttrDef } from '../generated/messages.js';
import { schemaOf } from '../proto/schema.js';

const OP_NAME = /^(?:[A-Z]|_[a-zA-Z])[a-zA-Z0-9>_]*$/;
const ARG_NAME = /^[a-z][a-z0-9_]*$/;
const ATTR_NAME = /^[a-zA-Z][a-zA-Z0-9_]*$/;
const MAX_INT32 = 2 ** 31 - 1;

function checkNames(items: { name: string }[], pattern: RegExp, kind: string, op: string): void {
  const seen = new Set<string>();
  for (const { name } of items) {
    if (!pattern.test(name)) {
      const rule = pattern.source.slice(1, -1);
      throw invalidArgument(`Invalid ${kind} name '${name}' in ${op}: it must match ${rule}`);
    }
    if (seen.has(name)) throw invalidArgument(`Duplicate ${kind} name '${name}' in ${op}`);
    seen.add(name);
  }
}

function toAttr(attr: AttrDefInit | string): OpDef_AttrDef {
  return typeof attr === 'string' ? parseAttrSpec(attr) : writeAttrDef(attr);
}

function toControlOutput(name: string): string {
  return expectType(name, 'string', 'A control output');
}

/** All of `OpDefBuilder` that needs no `OpDef`. */
export class OpDefDraft {
  #op = createMessage('OpDef');
  readonly #specArgs = new WeakSet<OpDef_ArgDef>();

  /** Sets the name, which `build` checks. */
  setName(name: string): this {
    this.#op.name = expectType(name, 'string', 'name');
    return this;
  }

  /** Empties the name. */
  clearName(): this {
    return this.setName('');
  }

  /** Sets the one-line description. */
  setSummary(summary: string): this {
    this.#op.summary = expectType(summary, 'string', 'summary');
    return this;
  }

  /** Empties the summary. */
  clearSummary(): this {
    return this.setSummary('');
  }

  /** Sets the long description. */
  setDescription(description: string): this {
    this.#op.description = expectType(description, 'string', 'description');
    return this;
  }

  /** Empties the description. */
  clearDescription(): this {
    return this.setDescription('');
  }

  /** Appends an input. */
  addInputArg(arg: ArgDefInit | string): this {
    this.#op.inputArg.push(this.#toArg(arg));
    return this;
  }

  /** Replaces the input at `index`. */
  setInputArg(index: number, arg: ArgDefInit | string): this {
    return this.#splice('inputArg', index, this.#toArg(arg));
  }

  /** Removes the input at `index`. */
  removeInputArg(index: number): this {
    return this.#splice('inputArg', index);
  }

  /** Removes every input. */
  clearInputArg(): this {
    this.#op.inputArg = [];
    return this;
  }

  /** Appends an output. */
  addOutputArg(arg: ArgDefInit | string): this {
    this.#op.outputArg.push(this.#toArg(arg));
    return this;
  }

  /** Replaces the output at `index`. */
  setOutputArg(index: number, arg: ArgDefInit | string): this {
    return this.#splice('outputArg', index, this.#toArg(arg));
  }

  /** Removes the output at `index`. */
  removeOutputArg(index: number): this {
    return this.#splice('outputArg', index);
  }

  /** Removes every output. */
  clearOutputArg(): this {
    this.#op.outputArg = [];
    return this;
  }

  /** Appends an attribute. */
  addAttr(attr: AttrDefInit | string): this {
    this.#op.attr.push(toAttr(attr));
    return this;
  }

  /** Replaces the attribute at `index`. */
  setAttr(index: number, attr: AttrDefInit | string): this {
    return this.#splice('attr', index, toAttr(attr));
  }

  /** Removes the attribute at `index`. */
  removeAttr(index: number): this {
    return this.#splice('attr', index);
  }

  /** Removes every attribute. */
  clearAttr(): this {
    this.#op.attr = [];
    return this;
  }

  /** Appends a control output. */
  addControlOutput(name: string): this {
    this.#op.controlOutput.push(toControlOutput(name));
    return this;
  }

  /** Replaces the control output at `index`. */
  setControlOutput(index: number, name: string): this {
    return this.#splice('controlOutput', index, toControlOutput(name));
  }

  /** Removes the control output at `index`. */
  removeControlOutput(index: number): this {
    return this.#splice('controlOutput', index);
  }

  /** Removes every control output. */
  clearControlOutput(): this {
    this.#op.controlOutput = [];
    return this;
  }

  /** Refuses the op in graphs from the given GraphDef version on. */
  setDeprecation(deprecation: Pick<OpDeprecation, 'version'> & Partial<OpDeprecation>): this {
    const { version, explanation = '' } = expectType(deprecation, 'object', 'deprecation');
    if (!Number.isInteger(version) || version < 0 || version > MAX_INT32) {
      throw invalidArgument(
        `deprecation.version must be a GraphDef version, but is ${describeValue(version)}`,
      );
    }
    expectType(explanation, 'string', 'deprecation.explanation');
    this.#op.deprecation = createMessage('OpDeprecation', { version, explanation });
    return this;
  }

  /** Makes the op current again. */
  clearDeprecation(): this {
    this.#op.deprecation = undefined;
    return this;
  }

  /** Sets `isCommutative`. */
  setIsCommutative(value: boolean): this {
    this.#op.isCommutative = expectType(value, 'boolean', 'isCommutative');
    return this;
  }

  /** Resets `isCommutative` to false. */
  clearIsCommutative(): this {
    return this.setIsCommutative(false);
  }

  /** Sets `isAggregate`. */
  setIsAggregate(value: boolean): this {
    this.#op.isAggregate = expectType(value, 'boolean', 'isAggregate');
    return this;
  }

  /** Resets `isAggregate` to false. */
  clearIsAggregate(): this {
    return this.setIsAggregate(false);
  }

  /** Sets `isStateful`. */
  setIsStateful(value: boolean): this {
    this.#op.isStateful = expectType(value, 'boolean', 'isStateful');
    return this;
  }

  /** Resets `isStateful` to false. */
  clearIsStateful(): this {
    return this.setIsStateful(false);
  }

  /** Sets `allowsUninitializedInput`. */
  setAllowsUninitializedInput(value: boolean): this {
    this.#op.allowsUninitializedInput = expectType(value, 'boolean', 'allowsUninitializedInput');
    return this;
  }

  /** Resets `allowsUninitializedInput` to false. */
  clearAllowsUninitializedInput(): this {
    return this.setAllowsUninitializedInput(false);
  }

  /** Sets `isDistributedCommunication`. */
  setIsDistributedCommunication(value: boolean): this {
    this.#op.isDistributedCommunication = expectType(
      value,
      'boolean',
      'isDistributedCommunication',
    );
    return this;
  }

  /** Resets `isDistributedCommunication` to false. */
  clearIsDistributedCommunication(): this {
    return this.setIsDistributedCommunication(false);
  }

  /** Resets every field. */
  clear(): this {
    this.#op = createMessage('OpDef');
    return this;
  }

  /** @internal */
  protected mergeBinary(bytes: Uint8Array): this {
    merge(schemaOf('OpDef'), this.#op, decodeMessage('OpDef', bytes));
    return this;
  }

  /** @internal */
  protected toCheckedBinary(): Uint8Array {
    const op = clone(schemaOf('OpDef'), this.#op);
    if (!OP_NAME.test(op.name)) {
      throw invalidArgument(
        `Invalid op name '${op.name}': it must match [A-Z][a-zA-Z0-9>_]*, ` +
          'with a leading underscore reserved for internal ops',
      );
    }
    checkNames(op.inputArg, ARG_NAME, 'input', op.name);
    checkNames(op.outputArg, ARG_NAME, 'output', op.name);
    checkNames(op.attr, ATTR_NAME, 'attr', op.name);
    for (const side of ['inputArg', 'outputArg'] as const) {
      this.#op[side].forEach((arg, index) => {
        if (this.#specArgs.has(arg)) resolveArgSpec(op[side][index], op);
      });
    }
    return encodeMessage('OpDef', op);
  }

  #toArg(arg: ArgDefInit | string): OpDef_ArgDef {
    if (typeof arg !== 'string') return writeArgDef(arg);
    const parsed = parseArgSpec(arg);
    this.#specArgs.add(parsed);
    return parsed;
  }

  #splice(
    field: 'inputArg' | 'outputArg' | 'attr' | 'controlOutput',
    index: number,
    ...replacement: unknown[]
  ): this {
    const items: unknown[] = this.#op[field];
    if (!Number.isInteger(index) || index < 0 || index >= items.length) {
      throw invalidArgument(
        `${field} index ${describeValue(index)} is not in [0, ${items.length})`,
      );
    }
    items.splice(index, 1, ...replacement);
    return this;
  }
}
