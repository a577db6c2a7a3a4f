#include "jpeg_source.h"

#include <algorithm>

namespace tensorloom::codec {
namespace {

constexpr uint8_t kMarker = 0xff;

// The source is still at the start of the block that ran out of data. Returning false suspends the
// decoder. Returning true has it read that block's bytes again, which is how TensorFlow recovers.
boolean AtEnd(j_decompress_ptr info) {
  static constexpr uint8_t kEndOfImage[] = {kMarker, JPEG_EOI};
  auto& source = *static_cast<JpegSource*>(info->src);
  if (!source.recovers) {
    if (source.bytes_in_buffer == 0) RefuseCutOffJpeg();
    return FALSE;
  }
  if (source.next_input_byte == kEndOfImage) RefuseCutOffJpeg();
  // Padding alone would be read again for ever.
  const Bytes rest(source.next_input_byte, source.bytes_in_buffer);
  if (std::ranges::all_of(rest, [](uint8_t byte) { return byte == kMarker; })) {
    source.next_input_byte = kEndOfImage;
    source.bytes_in_buffer = sizeof(kEndOfImage);
  }
  return TRUE;
}

void Skip(j_decompress_ptr info, long count) {
  jpeg_source_mgr& source = *info->src;
  if (count <= 0) return;
  const size_t skipped = std::min<size_t>(count, source.bytes_in_buffer);
  source.next_input_byte += skipped;
  source.bytes_in_buffer -= skipped;
}

void Nothing(j_decompress_ptr) {}

}  // namespace

void RefuseCutOffJpeg() { Refuse(Refusal::kInvalid, "The JPEG file is cut off"); }

JpegSource::JpegSource(Bytes file, bool recovers)
    : jpeg_source_mgr{file.data(), file.size(), Nothing, AtEnd, Skip, jpeg_resync_to_restart,
                      Nothing},
      recovers(recovers) {}

}  // namespace tensorloom::codec
