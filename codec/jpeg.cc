// Decodes JPEG with libjpeg-turbo, set up to give TensorFlow's pixels.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "jpeg_source.h"

// It needs jpeglib.h first.
#include <jerror.h>

namespace tensorloom::codec {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;

[[noreturn]] void OnError(j_common_ptr info) {
  char message[JMSG_LENGTH_MAX];
  info->err->format_message(info, message);
  const bool is_memory = info->err->msg_code == JERR_OUT_OF_MEMORY;
  Refuse(is_memory ? Refusal::kTooLarge : Refusal::kInvalid, "Cannot decode the JPEG file: %s",
         message);
}

// A few bytes make a scan, and each scan visits the whole picture. Encoders write about ten.
void LimitScans(j_common_ptr info) {
  constexpr int kMaxScans = 100;
  if (reinterpret_cast<j_decompress_ptr>(info)->input_scan_number <= kMaxScans) return;
  Refuse(Refusal::kTooLarge, "The JPEG file is over the limit of %d scans", kMaxScans);
}

uint32_t OrientationOf(const jpeg_decompress_struct& info) {
  constexpr char kPrefix[] = "Exif\0";
  for (const auto* marker = info.marker_list; marker != nullptr; marker = marker->next) {
    const Bytes data(marker->data, marker->data_length);
    if (data.size() < sizeof(kPrefix)) continue;
    if (std::memcmp(data.data(), kPrefix, sizeof(kPrefix)) != 0) continue;
    return OrientationIn(data.subspan(sizeof(kPrefix)));
  }
  return 1;
}

J_COLOR_SPACE ColorSpaceFor(const jpeg_decompress_struct& info, uint32_t channels, bool is_op) {
  const bool has_inks = info.out_color_space == JCS_CMYK;
  if (is_op && channels == 4) Refuse(Refusal::kInvalid, "A JPEG file cannot give 4 channels");
  if (is_op && has_inks && channels == 1) {
    Refuse(Refusal::kInvalid, "A CMYK JPEG file cannot give 1 channel");
  }
  if (has_inks) return JCS_CMYK;
  if (channels == 1) return JCS_GRAYSCALE;
  return channels == 4 ? JCS_EXT_RGBA : JCS_RGB;
}

// Adobe's files hold what the inks leave, and others the inks themselves.
void ConvertInks(const uint8_t* inks, bool is_adobe, const Picture& picture, uint8_t* row) {
  const int flip = is_adobe ? 0 : 255;
  for (uint32_t x = 0; x < picture.width; ++x, inks += 4, row += picture.channels) {
    uint8_t rgba[] = {0, 0, 0, 255};
    for (int i = 0; i < 3; ++i) rgba[i] = (inks[i] ^ flip) * (inks[3] ^ flip) / 255;
    // The weights are 0.299, 0.587 and 0.114.
    if (picture.channels == 1) {
      rgba[0] = (19595 * rgba[0] + 38470 * rgba[1] + 7471 * rgba[2] + 32768) >> 16;
    }
    for (uint32_t i = 0; i < picture.channels; ++i) row[i] = rgba[i];
  }
}

// Moves to the window's first row. Rows then start at a block's edge, and end with the window.
void Crop(jpeg_decompress_struct& info, const ImageRequest& request, Picture& picture) {
  const auto [top, left, height, width] = request.window;
  if (top < 0 || left < 0 || height <= 0 || width <= 0 || int64_t{top} + height > picture.height ||
      int64_t{left} + width > picture.width) {
    Refuse(Refusal::kInvalid,
           "crop_window [%d, %d, %d, %d] is not inside a picture %u high and %u wide", top, left,
           height, width, picture.height, picture.width);
  }
  JDIMENSION aligned_left = left;
  JDIMENSION aligned_width = width;
  jpeg_crop_scanline(&info, &aligned_left, &aligned_width);
  // Skipping cannot be suspended.
  auto& source = *static_cast<JpegSource*>(info.src);
  const auto at_end = source.fill_input_buffer;
  if (!source.recovers) {
    source.fill_input_buffer = [](j_decompress_ptr) -> boolean { RefuseCutOffJpeg(); };
  }
  jpeg_skip_scanlines(&info, top);
  source.fill_input_buffer = at_end;
  picture.height = height;
  picture.width = width;
}

// Returns how many rows there was data for.
uint32_t ReadRows(jpeg_decompress_struct& info, const Picture& picture) {
  const size_t pixel_bytes = info.output_components;
  const bool has_inks = info.out_color_space == JCS_CMYK;
  const bool is_direct = !has_inks && info.output_width == picture.width;
  uint8_t* spare = AllocateZeros(uint64_t{info.output_width} * pixel_bytes);
  const uint8_t* wanted = spare + (info.output_width - picture.width) * pixel_bytes;
  uint32_t count = 0;
  for (uint8_t* row = picture.samples; count < picture.height;
       ++count, row += picture.row_bytes()) {
    if (jpeg_read_scanlines(&info, is_direct ? &row : &spare, 1) == 0) break;
    if (has_inks) {
      ConvertInks(wanted, info.saw_Adobe_marker != 0, picture, row);
    } else if (!is_direct) {
      std::memcpy(row, wanted, picture.row_bytes());
    }
  }
  std::free(spare);
  return count;
}

Picture ReadPixels(jpeg_decompress_struct& info, const ImageRequest& request) {
  RequireWithinPixelLimit(info.image_height, info.image_width);
  Picture picture;
  picture.orientation = OrientationOf(info);
  picture.channels = request.channels != 0 ? request.channels : info.num_components == 1 ? 1 : 3;
  info.out_color_space = ColorSpaceFor(info, picture.channels, IsOp(request));
  info.dct_method = request.accurate_dct != 0 ? JDCT_ISLOW : JDCT_IFAST;
  info.do_fancy_upsampling = request.fancy_upscaling;
  info.scale_num = 1;
  info.scale_denom = request.ratio;
  if (jpeg_start_decompress(&info) == 0) RefuseCutOffJpeg();
  picture.height = info.output_height;
  picture.width = info.output_width;
  if (request.task == ImageTask::kDecodeAndCropJpeg) Crop(info, request, picture);
  picture.Allocate();

  const uint32_t rows = ReadRows(info, picture);
  const float fraction = static_cast<float>(rows) / static_cast<float>(picture.height);
  if (fraction < std::min(1.0F, request.acceptable_fraction)) RefuseCutOffJpeg();
  if (info.output_scanline == info.output_height) jpeg_finish_decompress(&info);
  return picture;
}

}  // namespace

Picture DecodeJpeg(Bytes file, const ImageRequest& request) {
  jpeg_error_mgr errors;
  jpeg_progress_mgr progress{};
  JpegSource source(file, request.try_recover_truncated != 0);
  jpeg_decompress_struct info;
  info.err = jpeg_std_error(&errors);
  errors.error_exit = OnError;
  errors.output_message = [](j_common_ptr) {};
  progress.progress_monitor = LimitScans;
  jpeg_create_decompress(&info);
  info.src = &source;
  info.progress = &progress;
  if (request.task == ImageTask::kPixelsUpright) jpeg_save_markers(&info, kExifMarker, UINT16_MAX);
  if (jpeg_read_header(&info, TRUE) == JPEG_SUSPENDED) RefuseCutOffJpeg();

  const Picture picture =
      request.task == ImageTask::kExtractJpegShape
          ? Picture{info.image_height, info.image_width, static_cast<uint32_t>(info.num_components)}
          : ReadPixels(info, request);
  jpeg_destroy_decompress(&info);
  return picture;
}

}  // namespace tensorloom::codec
