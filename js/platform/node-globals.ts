// Jest's jsdom environment hides Node's text codecs, which the bundled libraries look for as globals.

import { TextDecoder, TextEncoder } from 'node:util';

// Node's own arrays would fail the sandbox's `instanceof Uint8Array`.
class SandboxTextEncoder extends TextEncoder {
  override encode(text?: string) {
    return new Uint8Array(super.encode(text));
  }
}

if (!globalThis.TextEncoder) Object.assign(globalThis, { TextEncoder: SandboxTextEncoder });
if (!globalThis.TextDecoder) Object.assign(globalThis, { TextDecoder });
