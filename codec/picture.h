// What the parts of the picture decoder share. It runs in a WebAssembly instance of its own, which
// JavaScript drops after any failure, so nothing here cleans up on the way out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ops/image/decode_request.h"

namespace tensorloom::codec {

using Bytes = std::span<const uint8_t>;

// js/wasm/image-decoder.ts reads the first five fields.
struct Picture {
  uint32_t height = 0;
  uint32_t width = 0;
  uint32_t channels = 0;
  uint32_t sample_bytes = 1;
  uint8_t* samples = nullptr;
  // As EXIF numbers it.
  uint32_t orientation = 1;

  size_t pixel_count() const { return size_t{height} * width; }
  size_t pixel_bytes() const { return size_t{channels} * sample_bytes; }
  size_t row_bytes() const { return width * pixel_bytes(); }
  // Gives it new samples for its sizes, all zero.
  void Allocate();
};

// The numbers of TensorFlow's statuses.
enum class Refusal : uint8_t { kInvalid = 3, kTooLarge = 8, kUnsupported = 12 };

[[noreturn, gnu::format(printf, 2, 3)]] void Refuse(Refusal refusal, const char* format, ...);

// Never returns null.
uint8_t* AllocateZeros(uint64_t size);

void RequireWithinPixelLimit(uint32_t height, uint32_t width);

inline bool IsOp(const ImageRequest& request) { return request.task < ImageTask::kPixelsAsStored; }

// Always of 8 bits.
Picture DecodeJpeg(Bytes file, const ImageRequest& request);
// Of 8 bits if that is asked for, and otherwise of 16.
Picture DecodePng(Bytes file, const ImageRequest& request);

// The orientation in EXIF's TIFF structure, or 1 if it has no valid one.
uint32_t OrientationIn(Bytes exif);
void TurnUpright(Picture& picture);

}  // namespace tensorloom::codec
