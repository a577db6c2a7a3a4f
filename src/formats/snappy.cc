#include "formats/snappy.h"

#include "formats/byte_stream.h"

namespace tensorloom {
namespace {

// The low two bits of an element's first byte. The others copy, with an offset of 2 or 4 bytes.
constexpr uint64_t kLiteral = 0;
constexpr uint64_t kShortCopy = 1;
// From here on, a literal's length field counts the bytes that hold the length.
constexpr uint64_t kFirstLongLiteral = 60;

void AppendCopy(std::string& out, uint64_t distance, uint64_t length) {
  RequireIntact(distance > 0 && distance <= out.size(), "a compressed block is malformed");
  // Byte by byte, since a copy may overlap itself.
  for (uint64_t i = 0; i < length; ++i) out.push_back(out[out.size() - distance]);
}

}  // namespace

std::string SnappyDecompress(std::string_view compressed) {
  ByteReader in(compressed);
  const uint64_t size = in.Varint();
  std::string out;
  while (!in.at_end()) {
    const uint64_t tag = in.Fixed(1);
    const uint64_t kind = tag & 3;
    uint64_t field = tag >> 2;
    if (kind == kLiteral) {
      if (field >= kFirstLongLiteral)
        field = in.Fixed(static_cast<int>(field - kFirstLongLiteral) + 1);
      out.append(in.Take(field + 1));
    } else if (kind == kShortCopy) {
      AppendCopy(out, (field >> 3) << 8 | in.Fixed(1), (field & 7) + 4);
    } else {
      AppendCopy(out, in.Fixed(kind == 2 ? 2 : 4), field + 1);
    }
  }
  RequireIntact(out.size() == size, "a compressed block has the wrong length");
  return out;
}

}  // namespace tensorloom
