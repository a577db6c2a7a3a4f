export type { AdaptData, Adapted } from './adapt.js';
export type { WindowConfig } from './audio/fourier-kernel.js';
export * from './audio/mel-spectrogram.js';
export * from './audio/stft-spectrogram.js';
export type { AugmentationConfig, ColorConfig, Factor } from './augmentation/augmentation.js';
export * from './augmentation/colors.js';
export * from './augmentation/composites.js';
export * from './augmentation/filters.js';
export {
  RandomCrop,
  randomCrop,
  RandomErasing,
  randomErasing,
  RandomFlip,
  randomFlip,
  RandomHeight,
  randomHeight,
  RandomWidth,
  randomWidth,
  type RandomCropConfig,
  type RandomErasingConfig,
  type RandomFlipConfig,
  type StretchConfig,
} from './augmentation/framing.js';
export {
  AugMix,
  augMix,
  CutMix,
  cutMix,
  MaxNumBoundingBoxes,
  maxNumBoundingBoxes,
  MixUp,
  mixUp,
  RandomElasticTransform,
  randomElasticTransform,
  type AugMixConfig,
} from './augmentation/inference-only.js';
export * from './augmentation/levels.js';
export type { SamplingConfig, WarpConfig } from './augmentation/projection.js';
export * from './augmentation/warps.js';
export * from './categorical/category-encoding.js';
export type { EncodingConfig, OutputMode } from './categorical/encoding-layer.js';
export type { Salt } from './categorical/hash.js';
export * from './categorical/hashed-crossing.js';
export * from './categorical/hashing.js';
export * from './image/adaptive-equalization.js';
export * from './image/auto-contrast.js';
export * from './image/center-crop.js';
export type { ImageSize, ResizeMethod } from './image/geometry.js';
export type { ImageConfig } from './image/image-layer.js';
export type { Bounds, ValueRangeConfig } from './image/pixels.js';
export * from './image/resizing.js';
export type { GetVocabularyOptions, LookupConfig } from './lookup/index-lookup.js';
export * from './lookup/integer-lookup.js';
export * from './lookup/string-lookup.js';
export * from './lookup/text-vectorization.js';
export type { TokenizerConfig } from './lookup/tokenize.js';
export type { ListOf, SpecialTokens, VocabularyConfig } from './lookup/vocabulary-layer.js';
export * from './numeric/discretization.js';
export * from './numeric/normalization.js';
export * from './numeric/rescaling.js';
export * from './pipeline.js';
export type { Numbers } from './settings.js';
