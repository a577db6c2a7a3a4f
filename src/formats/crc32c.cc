#include "formats/crc32c.h"

#include <array>
#include <cstring>

namespace tensorloom {
namespace {

constexpr uint32_t kPolynomial = 0x82F63B78;
constexpr size_t kStride = 16;

// Entry [k][b] is the effect of byte b followed by k zero bytes.
struct Tables {
  Tables() {
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t crc = byte;
      for (auto& table : entries) {
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * kPolynomial);
        table[byte] = crc;
      }
    }
  }

  // The effect of four bytes followed by `zeros` zero bytes.
  uint32_t Word(uint32_t word, size_t zeros) const {
    return entries[zeros + 3][word & 0xFF] ^ entries[zeros + 2][(word >> 8) & 0xFF] ^
           entries[zeros + 1][(word >> 16) & 0xFF] ^ entries[zeros][word >> 24];
  }

  std::array<std::array<uint32_t, 256>, kStride> entries;
};

}  // namespace

uint32_t Crc32c(std::string_view bytes, uint32_t before) {
  static const Tables tables;
  uint32_t crc = ~before;
  for (; bytes.size() >= kStride; bytes.remove_prefix(kStride)) {
    std::array<uint32_t, 4> words;
    std::memcpy(words.data(), bytes.data(), kStride);
    crc = tables.Word(words[3], 0) ^ tables.Word(words[2], 4) ^ tables.Word(words[1], 8) ^
          tables.Word(words[0] ^ crc, 12);
  }
  for (const unsigned char byte : bytes) crc = (crc >> 8) ^ tables.entries[0][(crc ^ byte) & 0xFF];
  return ~crc;
}

}  // namespace tensorloom
