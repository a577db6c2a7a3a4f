// The file from which a model's format is told, and which names any others.

import type { Folder } from '../../files/folder.js';
import { inFile } from '../../files/file-errors.js';
import { MAIN_FILE } from '../../files/staged-model.js';
import type { MessageName } from '../../proto/schema.js';

export const SAVED_MODEL_NAMES = [MAIN_FILE, 'saved_model.pbtxt'];
export const TFJS_JSON = 'model.json';
/** The names that a main file has in a folder, in the order in which they are tried. */
export const USUAL_NAMES = [...SAVED_MODEL_NAMES, TFJS_JSON];
/** That of an unzipped Keras model. */
export const KERAS_CONFIG = 'config.json';

export const latin1 = (bytes: Uint8Array) => String.fromCharCode(...bytes);

export class MainFile {
  readonly folder: Folder;
  readonly name: string;
  /** They may be the caller's own. */
  readonly bytes: Uint8Array;
  /** The first bytes, a character for each. */
  readonly start: string;
  readonly isText: boolean;
  #text: string | undefined;

  constructor({ folder, name, bytes }: { folder: Folder; name: string; bytes: Uint8Array }) {
    this.folder = folder;
    this.name = name;
    this.bytes = bytes;
    this.start = latin1(bytes.subarray(0, 1024));
    // The tags of a binary message's first fields are control characters.
    this.isText = bytes
      .subarray(0, 4096)
      .every((byte) => byte >= 0x20 || (byte >= 0x09 && byte <= 0x0d));
  }

  /** Empty for a binary file. */
  get text(): string {
    return (this.#text ??= this.isText ? new TextDecoder().decode(this.bytes) : '');
  }

  /** The file as an encoded message, whether it is binary or text. */
  async asBinary(name: MessageName): Promise<Uint8Array> {
    if (!this.isText) return this.bytes;
    const { textToBinary } = await import('../../proto/text-parser.js');
    return this.within(() => textToBinary(name, this.text));
  }

  /** Calls `parse`, and starts the message of any `OpError` with the file's path. */
  within<T>(parse: () => T): T {
    return inFile(this.folder.describe(this.name), parse);
  }
}
