// The picture codecs are too large to carry, so the program that embeds the core lends its own.
#pragma once

#include <cstdint>
#include <string_view>

#include "ops/image/decode_request.h"

namespace tensorloom {

struct ImageDecoder {
  // Writes the height, width and channels to `dims`, and keeps the pixels. Throws on a bad file.
  void (*decode)(const ImageRequest& request, std::string_view file, int32_t* dims) = nullptr;
  // Copies out the pixels that it keeps.
  void (*take_pixels)(void* destination) = nullptr;
};

// Until it is set, the ops are UNIMPLEMENTED.
inline ImageDecoder lent_image_decoder;

}  // namespace tensorloom
