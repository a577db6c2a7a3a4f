// A camera stores pixels as its sensor lay, and says in EXIF how to turn them.
#include <cstdlib>
#include <cstring>
#include <utility>

#include "picture.h"

namespace tensorloom::codec {

uint32_t OrientationIn(Bytes exif) {
  constexpr uint32_t kOrientationTag = 0x112;
  constexpr uint64_t kEntryBytes = 12;
  // What lies outside reads as 0.
  const auto read = [&](uint64_t at, uint32_t size) {
    uint32_t number = 0;
    if (at + size > exif.size()) return number;
    const bool is_big_endian = exif[0] == 'M';
    for (uint32_t i = 0; i < size; ++i) {
      number = (number << 8) | exif[at + (is_big_endian ? i : size - 1 - i)];
    }
    return number;
  };
  const uint64_t directory = read(4, 4);
  for (uint32_t i = 0, count = read(directory, 2); i < count; ++i) {
    const uint64_t entry = directory + 2 + i * kEntryBytes;
    if (read(entry, 2) != kOrientationTag) continue;
    const uint32_t orientation = read(entry + 8, 2);
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
  }
  return 1;
}

void TurnUpright(Picture& picture) {
  const uint32_t turn = picture.orientation;
  if (turn == 1) return;
  const Picture stored = picture;
  const size_t pixel_bytes = stored.pixel_bytes();
  // Where the upright picture starts among the stored pixels, and its steps across and down.
  const uint8_t* corner = stored.samples;
  auto across = static_cast<ptrdiff_t>(pixel_bytes);
  auto down = static_cast<ptrdiff_t>(stored.row_bytes());
  if (turn == 2 || turn == 3 || turn == 7 || turn == 8) {
    corner += (stored.width - 1) * pixel_bytes;
    across = -across;
  }
  if (turn == 3 || turn == 4 || turn == 6 || turn == 7) {
    corner += (stored.height - 1) * stored.row_bytes();
    down = -down;
  }
  if (turn >= 5) {
    std::swap(across, down);
    std::swap(picture.width, picture.height);
  }
  picture.Allocate();
  // In strips, so that a quarter turn reads from few rows at a time.
  constexpr int32_t kStrip = 64;
  const auto [height, width] = std::pair<int32_t, int32_t>(picture.height, picture.width);
  for (int32_t left = 0; left < width; left += kStrip) {
    for (int32_t y = 0; y < height; ++y) {
      uint8_t* to = picture.samples + y * picture.row_bytes() + left * pixel_bytes;
      for (int32_t x = left; x < width && x < left + kStrip; ++x, to += pixel_bytes) {
        const uint8_t* from = corner + y * down + x * across;
        // A copy of a fixed size needs no call.
        if (pixel_bytes == 3) {
          std::memcpy(to, from, 3);
        } else {
          std::memcpy(to, from, pixel_bytes);
        }
      }
    }
  }
  std::free(stored.samples);
}

}  // namespace tensorloom::codec
