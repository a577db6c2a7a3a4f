export {
  AdditiveAttention,
  additiveAttention,
  Attention,
  attention,
  type AdditiveAttentionConfig,
  type AttentionConfig,
} from './attention.js';
export {
  GroupedQueryAttention,
  GroupQueryAttention,
  groupQueryAttention,
  type GroupQueryAttentionConfig,
} from './group-query-attention.js';
export {
  MultiHeadAttention,
  multiHeadAttention,
  type MultiHeadAttentionConfig,
} from './multi-head-attention.js';
