// OpDef: the immutable signature of an op.

import { BinaryReader, BinaryWriter } from '@bufbuild/protobuf/wire';
import { describeValue, invalidArgument } from '../base/errors.js';
import type { OpDefBuilder } from './op-def-builder.js';
import {
  readArgDef,
  readAttrDef,
  type ArgDef,
  type AttrDef,
  type OpDeprecation,
} from './op-def-fields.js';
import { decodeMessage, encodeMessage, messageToText } from '../proto/codec.js';
import type { OpDef as OpDefProto } from '../generated/messages.js';
import { FullPart } from '../wasm/editions/full-part.js';
import { textReader } from './text-reader.js';

/** @internal */
export const opDefTools = new FullPart<{
  newBuilder(): OpDefBuilder;
  areEqual(a: OpDefProto, b: OpDefProto): boolean;
}>('Building or comparing OpDefs');

function asBytes(source: Uint8Array | ArrayBuffer): Uint8Array {
  if (ArrayBuffer.isView(source)) {
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  }
  if (Object.prototype.toString.call(source) === '[object ArrayBuffer]') {
    return new Uint8Array(source);
  }
  throw invalidArgument(`A binary OpDef must be a Uint8Array, but is ${describeValue(source)}`);
}

function deepFreeze(value: unknown): void {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return;
  Object.values(Object.freeze(value)).forEach(deepFreeze);
}

/**
 * The signature of an op: its inputs, outputs, attributes and flags. It is immutable; change a copy
 * with `toBuilder()`.
 *
 * @example
 * const gather = tl.opDef('Gather');
 * gather.inputArg.map((arg) => arg.name); // ['params', 'indices']
 * tl.OpDef.parseFrom(gather.toBinary()).equals(gather); // true
 */
export class OpDef {
  /** In CamelCase. A leading underscore marks an internal op. */
  readonly name: string;
  readonly inputArg: readonly ArgDef[];
  readonly outputArg: readonly ArgDef[];
  /** For a function: the names of the side effects that a call must run. */
  readonly controlOutput: readonly string[];
  readonly attr: readonly AttrDef[];
  /** Set when graphs from some version on may not use the op. */
  readonly deprecation: OpDeprecation | undefined;
  readonly summary: string;
  readonly description: string;
  /** Swapping the two inputs changes nothing, so nodes that differ only by that can be merged. */
  readonly isCommutative: boolean;
  /** The op reduces inputs of one shape to one output, in any order and grouping. */
  readonly isAggregate: boolean;
  /** The result depends on more than the inputs, so the op is never merged or folded. */
  readonly isStateful: boolean;
  /** An input may be a variable that has no value yet. */
  readonly allowsUninitializedInput: boolean;
  /** The op talks to other devices or processes. */
  readonly isDistributedCommunication: boolean;

  readonly #message: OpDefProto;

  private constructor(bytes: Uint8Array) {
    // Decoded bytes are views that cannot be frozen, so share none with the caller or the fields.
    this.#message = decodeMessage('OpDef', bytes.slice());
    const message = decodeMessage('OpDef', bytes.slice());
    this.name = message.name;
    this.inputArg = message.inputArg.map(readArgDef);
    this.outputArg = message.outputArg.map(readArgDef);
    this.controlOutput = message.controlOutput;
    this.attr = message.attr.map(readAttrDef);
    this.deprecation = message.deprecation && {
      version: message.deprecation.version,
      explanation: message.deprecation.explanation,
    };
    this.summary = message.summary;
    this.description = message.description;
    this.isCommutative = message.isCommutative;
    this.isAggregate = message.isAggregate;
    this.isStateful = message.isStateful;
    this.allowsUninitializedInput = message.allowsUninitializedInput;
    this.isDistributedCommunication = message.isDistributedCommunication;
    deepFreeze(this);
  }

  /** Reads the protobuf wire format. Fields from a later TensorFlow are kept and written back. */
  static parseFrom(bytes: Uint8Array | ArrayBuffer): OpDef {
    return new OpDef(asBytes(bytes));
  }

  /**
   * Reads one message that is preceded by its length, or returns `null` at the end of the bytes.
   * `cursor.offset` says where to start, and is moved past the message.
   *
   * @example
   * const cursor = { offset: 0 };
   * for (let op; (op = tl.OpDef.parseDelimitedFrom(bytes, cursor)); ) console.log(op.name);
   */
  static parseDelimitedFrom(
    bytes: Uint8Array | ArrayBuffer,
    cursor: { offset: number } = { offset: 0 },
  ): OpDef | null {
    const all = asBytes(bytes);
    const offset = cursor?.offset;
    if (!Number.isInteger(offset) || offset < 0 || offset > all.length) {
      throw invalidArgument(`cursor.offset ${describeValue(offset)} is not in [0, ${all.length}]`);
    }
    if (offset === all.length) return null;
    const reader = new BinaryReader(all.subarray(offset));
    let body: Uint8Array;
    try {
      body = reader.bytes();
    } catch (cause) {
      throw invalidArgument(`The delimited OpDef at byte ${offset} is cut short`, { cause });
    }
    const opDef = new OpDef(body);
    cursor.offset += reader.pos;
    return opDef;
  }

  /** Reads the protobuf text format, as `toString()` writes it. */
  static fromText(text: string): OpDef {
    return new OpDef(textReader.get()('OpDef', text));
  }

  /** A builder that starts empty, or from `prototype`. */
  static newBuilder(prototype?: OpDef): OpDefBuilder {
    const builder = opDefTools.get().newBuilder();
    return prototype === undefined ? builder : builder.mergeFrom(prototype);
  }

  /** A builder that starts from this OpDef. */
  toBuilder(): OpDefBuilder {
    return OpDef.newBuilder(this);
  }

  /** The protobuf wire format. */
  toBinary(): Uint8Array {
    return encodeMessage('OpDef', this.#message);
  }

  /** The wire format preceded by its length, so that several can be written one after another. */
  toDelimitedBinary(): Uint8Array {
    return new BinaryWriter().bytes(this.toBinary()).finish();
  }

  /** The protobuf text format, as TensorFlow prints it. */
  toString(): string {
    return messageToText('OpDef', this.#message);
  }

  /** Whether `other` is an OpDef with the same fields, descriptions and order included. */
  equals(other: unknown): boolean {
    if (!(other instanceof OpDef)) return false;
    // Bytes alone would depend on the order of map entries, and fields alone fail on a NaN.
    const [mine, theirs] = [this.toBinary(), other.toBinary()];
    if (mine.length === theirs.length && mine.every((byte, i) => byte === theirs[i])) return true;
    return opDefTools.get().areEqual(this.#message, other.#message);
  }
}
