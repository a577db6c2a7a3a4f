import { invalidArgument } from '../../../base/errors.js';
import type { Serialized } from '../../engine/config.js';
import { factory } from '../../engine/factory.js';
import type { Dims } from '../../engine/nested.js';
import { knownSize, requireCounts, requireRank } from '../checks.js';
import {
  HEADED_SETTINGS,
  HeadedAttention,
  type HeadedSettings,
  type Heads,
} from './headed-attention.js';

/** The settings of `GroupQueryAttention`. */
export interface GroupQueryAttentionConfig extends HeadedSettings {
  headDim: number;
  numQueryHeads: number;
  /** It must divide `numQueryHeads`. */
  numKeyValueHeads: number;
}

/** Like {@link MultiHeadAttention}, with several query heads for each head of keys and values. */
export class GroupQueryAttention extends HeadedAttention<GroupQueryAttentionConfig> {
  static override readonly className: string = 'GroupQueryAttention';
  static override readonly defaults = {
    headDim: undefined,
    numQueryHeads: undefined,
    numKeyValueHeads: undefined,
    ...HEADED_SETTINGS,
  };

  /** Keras exports the class under one name, and files its weights under this one. */
  override get className(): string {
    return 'GroupedQueryAttention';
  }

  /** @internal */
  override serialize(): Serialized {
    return { ...super.serialize(), class_name: GroupQueryAttention.className };
  }

  /** @internal */
  protected headsFor(query: Dims): Heads {
    const { headDim, numQueryHeads, numKeyValueHeads } = this.config;
    requireCounts({ headDim, numQueryHeads, numKeyValueHeads });
    requireRank(query, 3);
    if (numQueryHeads % numKeyValueHeads !== 0) {
      throw invalidArgument(
        `numKeyValueHeads must divide numQueryHeads, but they are ${numKeyValueHeads} and ${numQueryHeads}`,
      );
    }
    const sizes = { keyDim: headDim, valueDim: headDim, outputShape: [knownSize(query, -1)] };
    return { numQueryHeads, numKeyHeads: numKeyValueHeads, ...sizes, axes: [1] };
  }
}

/** {@link GroupQueryAttention}, by the name that an `.h5` file has for it. */
export class GroupedQueryAttention extends GroupQueryAttention {
  static override readonly className = 'GroupedQueryAttention';
}

/** A {@link GroupQueryAttention} layer. */
export const groupQueryAttention = factory(
  GroupQueryAttention,
  'headDim',
  'numQueryHeads',
  'numKeyValueHeads',
);
