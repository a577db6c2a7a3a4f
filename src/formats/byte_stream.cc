#include "formats/byte_stream.h"

namespace tensorloom {

std::string_view ByteReader::Take(uint64_t count) {
  RequireIntact(count <= rest_.size(), "a record is cut off");
  const std::string_view taken = rest_.substr(0, static_cast<size_t>(count));
  rest_.remove_prefix(taken.size());
  return taken;
}

uint64_t ByteReader::Fixed(int width) {
  const std::string_view bytes = Take(width);
  uint64_t value = 0;
  for (int i = 0; i < width; ++i) value |= uint64_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  return value;
}

uint64_t ByteReader::Varint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint64_t byte = Fixed(1);
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  Fail(Code::kDataLoss, "a number is too long");
}

void AppendFixed(std::string& out, uint64_t value, int width) {
  for (int i = 0; i < width; ++i) out.push_back(static_cast<char>(value >> (8 * i)));
}

void AppendVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

}  // namespace tensorloom
