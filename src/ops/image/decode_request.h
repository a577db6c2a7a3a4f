// What is asked of the picture decoder in codec/, which is a module of its own. Every field has 32
// bits, since js/wasm/image-decoder.ts writes them too.
#pragma once

#include <cstdint>

namespace tensorloom {

enum class ImageTask : int32_t {
  // These are the ops, with TensorFlow's refusals and oddities.
  kDecode,
  kDecodeAndCropJpeg,
  kExtractJpegShape,
  // These give any number of channels from any file.
  kPixelsAsStored,
  kPixelsUpright,
};

struct ImageRequest {
  ImageTask task;
  // 0 for the file's own.
  int32_t channels;
  // 1 for uint8, 2 for uint16, 4 for float32.
  int32_t sample_bytes;
  int32_t accurate_dct;
  int32_t ratio;
  int32_t fancy_upscaling;
  int32_t try_recover_truncated;
  float acceptable_fraction;
  // Top, left, height and width.
  int32_t window[4];
};

}  // namespace tensorloom
