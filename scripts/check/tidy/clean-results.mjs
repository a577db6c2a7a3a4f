// Remembers which sources passed, for every checkout, by a hash of all that the result depends on.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

import { writeText } from '../../lib/files.mjs';

const hash = (contents) => createHash('sha256').update(contents).digest('hex');

export class CleanResults {
  #hashes = new Map();

  /** `checker` describes the tool and its settings. */
  constructor({ folder, checkout, checker }) {
    Object.assign(this, { folder, checkout, checker });
  }

  #hashOfFile(path) {
    const { mtimeMs, size } = statSync(path);
    const version = `${path} ${mtimeMs} ${size}`;
    if (!this.#hashes.has(version)) this.#hashes.set(version, hash(readFileSync(path)));
    return this.#hashes.get(version);
  }

  #markerOf({ compiler, flags, inputs }) {
    const files = inputs.map((path) => `${path} ${this.#hashOfFile(path)}`);
    const description = [this.checker, compiler, flags, ...files].join('\n');
    return join(this.folder, hash(description.replaceAll(`${this.checkout}/`, '')));
  }

  has(command) {
    return existsSync(this.#markerOf(command));
  }

  /** Remembers the command if `check` does not throw, and no input changes meanwhile. */
  async record(command, check) {
    const marker = this.#markerOf(command);
    await check();
    if (this.#markerOf(command) === marker) writeText(marker, '');
  }
}
