// The checksum of checkpoints: CRC-32C, stored in LevelDB's masked form.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace tensorloom {

// The checksum of `bytes`, continuing from that of the bytes before them.
uint32_t Crc32c(std::string_view bytes, uint32_t before = 0);

constexpr uint32_t MaskCrc(uint32_t crc) { return std::rotr(crc, 15) + 0xA282EAD8U; }

}  // namespace tensorloom
