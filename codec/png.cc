// Decodes PNG with libpng, set up to give TensorFlow's pixels.
#include <png.h>

#include <cstdlib>
#include <cstring>

#include "picture.h"

namespace tensorloom::codec {
namespace {

[[noreturn]] void OnError(png_structp, const char* message) {
  Refuse(Refusal::kInvalid, "Cannot decode the PNG file: %s", message);
}

void Read(png_structp png, uint8_t* destination, size_t size) {
  Bytes& rest = *static_cast<Bytes*>(png_get_io_ptr(png));
  if (size > rest.size()) Refuse(Refusal::kInvalid, "The PNG file is cut off");
  std::memcpy(destination, rest.data(), size);
  rest = rest.subspan(size);
}

// Has libpng give the channels that are asked for, and returns their number.
uint32_t SetChannels(png_structp png, png_infop info, const ImageRequest& request) {
  const int type = png_get_color_type(png, info);
  const int depth = png_get_bit_depth(png, info);
  const bool has_color = (type & PNG_COLOR_MASK_COLOR) != 0;
  const bool has_clear_colors = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  const bool has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0 || has_clear_colors;
  uint32_t own = png_get_channels(png, info);
  if (type == PNG_COLOR_TYPE_PALETTE) {
    png_set_palette_to_rgb(png);
    own = has_clear_colors ? 4 : 3;
  }
  const uint32_t channels = request.channels != 0 ? request.channels : own;

  if (!has_color && depth < 8) png_set_expand_gray_1_2_4_to_8(png);
  if (!has_color && channels >= 3) png_set_gray_to_rgb(png);
  if (has_color && channels < 3) png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);

  if (channels % 2 == 1) {
    if (has_alpha) png_set_strip_alpha(png);
  } else if (has_clear_colors) {
    png_set_tRNS_to_alpha(png);
  } else if (!has_alpha) {
    // TensorFlow's opaque is the file's greatest sample, even where that has under 8 bits.
    png_set_add_alpha(png, IsOp(request) ? (1 << depth) - 1 : UINT16_MAX, PNG_FILLER_AFTER);
  }
  return channels;
}

// Repeats each byte, so that white stays white.
void WidenTo16Bits(Picture& picture) {
  const Picture narrow = picture;
  picture.sample_bytes = 2;
  picture.Allocate();
  const size_t count = narrow.pixel_count() * narrow.channels;
  for (size_t i = 0; i < 2 * count; ++i) picture.samples[i] = narrow.samples[i / 2];
  std::free(narrow.samples);
}

}  // namespace

Picture DecodePng(Bytes file, const ImageRequest& request) {
  png_structp png = png_create_read_struct_2(
      PNG_LIBPNG_VER_STRING, nullptr, OnError, [](png_structp, const char*) {}, nullptr,
      [](png_structp, size_t size) -> void* { return AllocateZeros(size); },
      [](png_structp, void* memory) { std::free(memory); });
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &file, Read);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info(png, info);

  Picture picture{png_get_image_height(png, info), png_get_image_width(png, info)};
  RequireWithinPixelLimit(picture.height, picture.width);
  // Browsers too look only before the pixels.
  uint8_t* exif = nullptr;
  png_uint_32 exif_size = 0;
  png_get_eXIf_1(png, info, &exif_size, &exif);
  picture.orientation = OrientationIn({exif, exif_size});

  picture.channels = SetChannels(png, info, request);
  const bool wants_wide = request.sample_bytes > 1;
  if (wants_wide && png_get_bit_depth(png, info) == 16) {
    picture.sample_bytes = 2;
    png_set_swap(png);
  } else {
    png_set_strip_16(png);
  }
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  if (png_get_rowbytes(png, info) != picture.row_bytes()) OnError(png, "unexpected channels");

  picture.Allocate();
  for (int pass = 0; pass < passes; ++pass) {
    for (uint32_t y = 0; y < picture.height; ++y) {
      png_read_row(png, picture.samples + y * picture.row_bytes(), nullptr);
    }
  }
  png_read_end(png, info);
  png_destroy_read_struct(&png, &info, nullptr);
  if (wants_wide && picture.sample_bytes == 1) WidenTo16Bits(picture);
  return picture;
}

}  // namespace tensorloom::codec
