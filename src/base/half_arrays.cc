#include "base/half_arrays.h"

#include <cstring>

namespace tensorloom {
namespace {

using Floats = float __attribute__((vector_size(16)));
using Bits = int32_t __attribute__((vector_size(16)));
using Unsigned = uint32_t __attribute__((vector_size(16)));
using Shorts = uint16_t __attribute__((vector_size(16)));

constexpr size_t kStep = 8;
constexpr int kDroppedBits = 23 - 10;

Floats AsFloats(Bits bits) { return std::bit_cast<Floats>(bits); }
Bits AsBits(Floats floats) { return std::bit_cast<Bits>(floats); }
Bits Min(Bits a, Bits b) { return a < b ? a : b; }
Bits Max(Bits a, Bits b) { return a > b ? a : b; }
Bits Add(Bits a, Bits b) { return Bits(Unsigned(a) + Unsigned(b)); }

// It stays in a register, where V8 would build a plain constant again at every use.
Bits Splat(int32_t value) {
  asm("" : "+r"(value));
  return Bits{value, value, value, value};
}

Bits PowerOfTwo(int exponent) { return Splat((127 + exponent) << 23); }

// A lane holds a float32, or a 16-bit float in its upper half.
void Load(const float* from, Bits& low, Bits& high) {
  std::memcpy(&low, from, sizeof low);
  std::memcpy(&high, from + kStep / 2, sizeof high);
}

void Load(const void* from, Bits& low, Bits& high) {
  Shorts all;
  std::memcpy(&all, from, sizeof all);
  low = Bits(__builtin_shufflevector(Shorts{}, all, 0, 8, 1, 9, 2, 10, 3, 11));
  high = Bits(__builtin_shufflevector(Shorts{}, all, 4, 12, 5, 13, 6, 14, 7, 15));
}

void Store(float* to, Bits low, Bits high) {
  std::memcpy(to, &low, sizeof low);
  std::memcpy(to + kStep / 2, &high, sizeof high);
}

void Store(void* to, Bits low, Bits high) {
  const Shorts all = __builtin_shufflevector(Shorts(low), Shorts(high), 1, 3, 5, 7, 9, 11, 13, 15);
  std::memcpy(to, &all, sizeof all);
}

// The last few elements go one by one, by way of the type `Via`.
template <class Via, class From, class To, class Function>
void Map(const From* from, size_t size, To* to, Function function) {
#pragma clang loop unroll(disable)
  for (; size >= kStep; size -= kStep, from += kStep, to += kStep) {
    Bits low;
    Bits high;
    Load(from, low, high);
    Store(to, function(low), function(high));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < size; ++i) to[i] = static_cast<To>(static_cast<Via>(from[i]));
}

struct HalfRounding {
  // Added to a magnitude, it leaves the sum just the digits that float16 has.
  Bits Addend(Bits magnitude) const {
    return Min(Max(magnitude & infinity, least_normal), too_large) + dropped;
  }

  Bits magnitudes = Splat(INT32_MAX);
  Bits infinity = PowerOfTwo(128);
  Bits least_normal = PowerOfTwo(-14);
  Bits too_large = PowerOfTwo(16);
  Bits dropped = Splat(kDroppedBits << 23);
};

struct BFloat16Rounding {
  Bits operator()(Bits x) const {
    const Bits magnitude = x & magnitudes;
    const Bits rounded = Add(magnitude, under_half + (x >> 16 & one));
    return ((magnitude > infinity ? nan : rounded) | (x ^ magnitude)) & upper;
  }

  Bits magnitudes = Splat(INT32_MAX);
  Bits infinity = PowerOfTwo(128);
  Bits nan = Splat(0x7FC00000);
  Bits under_half = Splat(0x7FFF);
  Bits one = Splat(1);
  Bits upper = Splat(~0xFFFF);
};

}  // namespace

void ConvertArray(const Half* from, size_t size, float* to) {
  const Bits magnitudes = Splat(INT32_MAX);
  const Bits largest = Splat(0x7BFF0000);
  const Bits subnormals = Splat(0x04000000);
  const Bits rebias = Splat((127 - 15) << 23);
  const Bits least_normal = PowerOfTwo(-14);
  Map<float>(from, size, to, [&](Bits x) {
    const Bits magnitude = x & magnitudes;
    const Bits digits = magnitude >> (16 - kDroppedBits);
    const Bits normal = digits + rebias + ((magnitude > largest) & rebias);
    const Bits subnormal = AsBits(AsFloats(digits + least_normal) - AsFloats(least_normal));
    return (magnitude < subnormals ? subnormal : normal) | (x ^ magnitude);
  });
}

void ConvertArray(const BFloat16* from, size_t size, float* to) {
  Map<float>(from, size, to, [](Bits x) { return x; });
}

void ConvertArray(const float* from, size_t size, Half* to) {
  const HalfRounding r;
  const Bits least_addend = PowerOfTwo(kDroppedBits - 14);
  const Bits quiet = Splat(0x200);
  Map<float>(from, size, to, [&](Bits x) {
    const Bits magnitude = x & r.magnitudes;
    const Bits addend = r.Addend(magnitude);
    const Bits digits = AsBits(AsFloats(Min(magnitude, r.too_large)) + AsFloats(addend)) - addend;
    const Bits half = digits + ((addend - least_addend) >> kDroppedBits);
    return (half | ((magnitude > r.infinity) & quiet)) << 16 | (x ^ magnitude);
  });
}

void ConvertArray(const float* from, size_t size, BFloat16* to) {
  Map<float>(from, size, to, BFloat16Rounding());
}

void RoundToHalf(const float* from, size_t size, float* to) {
  const HalfRounding r;
  // There and back by these, what float16 cannot hold overflows.
  const Floats up = AsFloats(PowerOfTwo(128 - 16));
  const Floats down = AsFloats(PowerOfTwo(16 - 128));
  Map<Half>(from, size, to, [&](Bits x) {
    const Bits magnitude = x & r.magnitudes;
    const Floats addend = AsFloats(r.Addend(magnitude));
    return AsBits((AsFloats(magnitude) + addend - addend) * up * down) | (x ^ magnitude);
  });
}

void RoundToBFloat16(const float* from, size_t size, float* to) {
  Map<BFloat16>(from, size, to, BFloat16Rounding());
}

}  // namespace tensorloom
