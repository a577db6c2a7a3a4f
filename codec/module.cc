// The decoder's exports: tells a file's format, and gives its pixels in the dtype asked for.
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "picture.h"

namespace tensorloom::codec {
namespace {

struct Signature {
  const char* format;
  size_t offset;
  std::string_view bytes;
};

constexpr Signature kSignatures[] = {
    {"JPEG", 0, "\xff\xd8\xff"}, {"PNG", 0, "\x89PNG"},
    {"GIF", 0, "GIF8"},          {"BMP", 0, "BM"},
    {"WebP", 8, "WEBP"},         {"AVIF", 4, "ftypavi"},
    {"HEIC", 4, "ftyphei"},      {"HEIC", 4, "ftypmif1"},
    {"TIFF", 0, {"II*\0", 4}},   {"TIFF", 0, {"MM\0*", 4}},
    {"JPEG XL", 4, "JXL "},      {"JPEG XL", 0, "\xff\x0a"},
    {"SVG", 0, "<svg"},
};

std::string_view FormatOf(Bytes file) {
  for (const auto& [format, offset, bytes] : kSignatures) {
    if (file.size() < offset + bytes.size()) continue;
    if (std::memcmp(&file[offset], bytes.data(), bytes.size()) == 0) return format;
  }
  Refuse(Refusal::kInvalid, "These %zu bytes are neither a JPEG nor a PNG file", file.size());
}

Picture Decode(Bytes file, const ImageRequest& request) {
  const std::string_view format = FormatOf(file);
  if (format == "JPEG") return DecodeJpeg(file, request);
  if (IsOp(request) && request.task != ImageTask::kDecode) {
    Refuse(Refusal::kInvalid, "This op takes only JPEG, but the file is %s", format.data());
  }
  if (format == "PNG") return DecodePng(file, request);
  Refuse(Refusal::kUnsupported, "%s pictures are not supported, only JPEG and PNG", format.data());
}

template <class From, class To>
void Widen(Picture& picture, To scale) {
  auto* from = reinterpret_cast<From*>(picture.samples);
  picture.sample_bytes = sizeof(To);
  picture.Allocate();
  auto* to = reinterpret_cast<To*>(picture.samples);
  const size_t count = picture.pixel_count() * picture.channels;
  for (size_t i = 0; i < count; ++i) to[i] = static_cast<To>(from[i] * scale);
  std::free(from);
}

// The factors are TensorFlow's, by which a JPEG's white is 65,280 in uint16.
void WidenTo(uint32_t sample_bytes, Picture& picture) {
  if (picture.sample_bytes == sample_bytes) return;
  if (picture.sample_bytes == 2) return Widen<uint16_t, float>(picture, 1.0 / UINT16_MAX);
  if (sample_bytes != 2) return Widen<uint8_t, float>(picture, 1.0 / UINT8_MAX);
  Widen<uint8_t, uint16_t>(picture, 256);
  if (picture.channels != 4) return;
  // Only a JPEG file is widened here, and the alpha that it was given stays opaque.
  auto* samples = reinterpret_cast<uint16_t*>(picture.samples);
  for (size_t i = 0; i < picture.pixel_count(); ++i) samples[4 * i + 3] = UINT16_MAX;
}

uint8_t* input;
Picture result;

}  // namespace

// Makes room for a request, followed by a file of that size.
extern "C" [[clang::export_name("reserve")]] uint8_t* ReserveInput(size_t file_size) {
  std::free(result.samples);
  result = {};
  return input = AllocateZeros(uint64_t{file_size} + sizeof(ImageRequest));
}

// The result lasts until the next `reserve`.
extern "C" [[clang::export_name("decode")]] const Picture* DecodeInput(size_t file_size) {
  ImageRequest request;
  std::memcpy(&request, input, sizeof(request));
  result = Decode({input + sizeof(request), file_size}, request);
  std::free(input);
  if (request.task == ImageTask::kPixelsUpright) TurnUpright(result);
  WidenTo(request.sample_bytes, result);
  return &result;
}

}  // namespace tensorloom::codec
