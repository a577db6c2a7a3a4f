// The facts of TFLite's schema. An operator's options are described where it is lowered.

/** By their codes. */
export const BUILTIN_OPERATORS = `
  ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE
  EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D
  LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1
  RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM
  CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND
  SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE
  BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM
  CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE
  SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW
  ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK
  REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR
  LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS
  WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE
  NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM
  BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG
  REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL
  CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL
  BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD
  UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR
  RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE STABLEHLO_MULTIPLY
  STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE
  STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL
  STABLEHLO_REDUCE STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL
  STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER
  STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH
  STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT STABLEHLO_DYNAMIC_SLICE
  STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL
  STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE
  DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT
  STABLEHLO_CBRT STABLEHLO_CASE`
  .trim()
  .split(/\s+/);

// prettier-ignore
export const TENSOR_TYPES = [
  'float32', 'float16', 'int32', 'uint8', 'int64', 'string', 'bool', 'int16', 'complex64', 'int8',
  'float64', 'complex128', 'uint64', 'resource', 'variant', 'uint32', 'uint16', 'int4', 'bfloat16',
] as const;

export const MODEL = {
  version: 'u32',
  operatorCodes: 'table[]',
  subgraphs: 'table[]',
  description: 'unused',
  buffers: 'table[]',
  metadataBuffer: 'unused',
  metadata: 'unused',
  signatures: 'table[]',
} as const;

export const OPERATOR_CODE = {
  earlyCode: 'u8',
  customCode: 'text',
  version: ['i32', 1],
  code: 'i32',
} as const;

export const BUFFER = { data: 'bytes', offset: 'i64', size: 'i64' } as const;

export const SUBGRAPH = {
  tensors: 'table[]',
  inputs: 'i32[]',
  outputs: 'i32[]',
  operators: 'table[]',
} as const;

export const TENSOR = {
  shape: 'i32[]',
  type: 'u8',
  buffer: 'u32',
  name: 'text',
  quantization: 'table',
  isVariable: 'bool',
  sparsity: 'table',
  shapeSignature: 'i32[]',
  hasRank: 'bool',
} as const;

export const QUANTIZATION = {
  min: 'unused',
  max: 'unused',
  scales: 'f32[]',
  zeroPoints: 'i64[]',
  detailsType: 'u8',
  details: 'table',
  axis: 'i32',
} as const;

export const BLOCKWISE_DETAILS = 2;
export const BLOCKWISE = { scales: 'i32', zeroPoints: 'i32', blockSize: 'i32' } as const;

export const SPARSITY = { order: 'i32[]', blockMap: 'i32[]', levels: 'table[]' } as const;

export const SPARSE_LEVEL = {
  isCompressed: 'bool',
  denseSize: 'i32',
  segmentsType: 'u8',
  segments: 'table',
  indicesType: 'u8',
  indices: 'table',
} as const;

export const SPARSE_VECTORS = [undefined, 'i32[]', 'u16[]', 'u8[]'] as const;

export const OPERATOR = {
  codeIndex: 'u32',
  inputs: 'i32[]',
  outputs: 'i32[]',
  optionsType: 'unused',
  options: 'table',
  customOptions: 'bytes',
  customOptionsFormat: 'unused',
  mutatingInputs: 'unused',
  intermediates: 'unused',
  customOptionsOffset: 'i64',
  customOptionsSize: 'i64',
  laterOptionsType: 'unused',
  laterOptions: 'table',
} as const;

export const SIGNATURE = {
  inputs: 'table[]',
  outputs: 'table[]',
  key: 'text',
  tag: 'unused',
  subgraph: 'u32',
} as const;

export const SIGNATURE_ENTRY = { key: 'text', tensor: 'u32' } as const;
