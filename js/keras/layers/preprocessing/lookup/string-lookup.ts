import type { Dialect, StoredConfig } from '../../../engine/config.js';
import { factory } from '../../../engine/factory.js';
import type { LayerOptions } from '../../../engine/layer.js';
import {
  IndexLookup,
  LOOKUP_DEFAULTS,
  type GetVocabularyOptions,
  type LookupConfig,
} from './index-lookup.js';

/** The settings of `StringLookup`. */
export interface StringLookupConfig extends LookupConfig<string | Uint8Array> {
  /** How `getVocabulary` reads the bytes of tokens. */
  encoding: string;
}

/** Maps strings to their indices in a vocabulary, which is given or adapted. */
export class StringLookup extends IndexLookup<string | Uint8Array, StringLookupConfig> {
  static override readonly className = 'StringLookup';
  static override readonly defaults = { ...LOOKUP_DEFAULTS, oovToken: '[UNK]', encoding: 'utf-8' };

  /** @internal */
  static override upgrade(settings: StoredConfig, dialect: Dialect): StoredConfig {
    // Keras writes it, but always hashes strings.
    const { oovMethod: _, ...rest } = super.upgrade(settings, dialect);
    return rest;
  }

  constructor(options?: LayerOptions & Partial<StringLookupConfig>) {
    super(options, 'string');
  }

  /** The tokens, in the order of their indices. */
  getVocabulary(options: GetVocabularyOptions = {}): string[] {
    return this.listTokens(options, this.config.encoding ?? undefined) as string[];
  }
}

/** A {@link StringLookup} layer. */
export const stringLookup = factory(StringLookup);
