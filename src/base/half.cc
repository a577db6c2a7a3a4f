#include "base/half.h"

#include <cmath>

namespace tensorloom {
namespace {

constexpr int kDroppedBits = 23 - 10;
constexpr uint32_t kExponentShift = (127 - 15) << 23;
constexpr uint32_t kHalfInfinity = 0x7C00;

uint32_t ShiftRoundingToEven(uint32_t bits, int shift) {
  return (bits + (1U << (shift - 1)) - 1 + ((bits >> shift) & 1)) >> shift;
}

uint32_t HalfMagnitude(float magnitude) {
  if (std::isnan(magnitude)) return kHalfInfinity | 0x200;
  if (magnitude >= 65520.0F) return kHalfInfinity;
  if (magnitude < 0x1p-14F) return static_cast<uint32_t>(std::nearbyint(magnitude * 0x1p24F));
  return ShiftRoundingToEven(std::bit_cast<uint32_t>(magnitude) - kExponentShift, kDroppedBits);
}

}  // namespace

Half::Half(float value)
    : bits(static_cast<uint16_t>(HalfMagnitude(std::fabs(value)) |
                                 (std::signbit(value) ? 0x8000 : 0))) {}

Half::operator float() const {
  const uint32_t magnitude = bits & 0x7FFFU;
  const uint32_t rebias = magnitude >= kHalfInfinity ? 2 * kExponentShift : kExponentShift;
  const float value = magnitude < 0x400
                          ? static_cast<float>(magnitude) * 0x1p-24F
                          : std::bit_cast<float>((magnitude << kDroppedBits) + rebias);
  return (bits & 0x8000) != 0 ? -value : value;
}

BFloat16::BFloat16(float value) {
  const auto wide = std::bit_cast<uint32_t>(value);
  bits = static_cast<uint16_t>(std::isnan(value) ? ((wide >> 16) & 0x8000) | 0x7FC0
                                                 : ShiftRoundingToEven(wide, 16));
}

}  // namespace tensorloom
