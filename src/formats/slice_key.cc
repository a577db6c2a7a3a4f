// The parts of a key are in TensorFlow's order-preserving code.
#include "formats/slice_key.h"

#include <bit>

namespace tensorloom {
namespace {

// The number of bytes, and then those. A rank fits in one.
void AppendRank(std::string& key, size_t rank) {
  key.push_back(rank == 0 ? 0 : 1);
  if (rank != 0) key.push_back(static_cast<char>(rank));
}

void AppendEscaped(std::string& key, std::string_view text) {
  for (const char c : text) {
    key.push_back(c);
    if (c == '\0' || c == '\xFF') key.push_back(static_cast<char>(~c));
  }
  key.append("\0\1", 2);
}

// Big-endian in n bytes, of which the first n bits are flipped.
void AppendSigned(std::string& key, int64_t value) {
  const int width = std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value)) / 7 + 1;
  for (int i = 0; i < width; ++i) {
    const int shift = std::min(8 * (width - 1 - i), 63);
    const int flipped = std::clamp(width - 8 * i, 0, 8);
    key.push_back(static_cast<char>((value >> shift) ^ (0xFF00 >> flipped)));
  }
}

}  // namespace

std::string SliceKey(std::string_view name, const Dims& starts, const Dims& lengths) {
  std::string key(1, '\0');
  AppendEscaped(key, name);
  AppendRank(key, starts.size());
  for (size_t axis = 0; axis < starts.size(); ++axis) {
    AppendSigned(key, starts[axis]);
    AppendSigned(key, lengths[axis]);
  }
  return key;
}

}  // namespace tensorloom
