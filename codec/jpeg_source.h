// Gives libjpeg a file in memory, and decides what happens where that ends too soon.
#pragma once

#include <cstdio>

// clang-format off
#include <jpeglib.h>
// clang-format on

#include "picture.h"

namespace tensorloom::codec {

[[noreturn]] void RefuseCutOffJpeg();

struct JpegSource : jpeg_source_mgr {
  JpegSource(Bytes file, bool recovers);

  // Whether to make up the missing data.
  bool recovers;
};

}  // namespace tensorloom::codec
