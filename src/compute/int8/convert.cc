#include "compute/int8/convert.h"

#include <bit>
#include <cfloat>
#include <cmath>

#include "compute/parallel.h"

namespace tensorloom {
namespace {

using simd::kBytes;
using simd::kLanes;

// Threads get whole cache lines.
constexpr size_t kUnit = 256;

[[gnu::noinline]] void RoundRun(const float* from, size_t size, float factor, const Levels& levels,
                                uint8_t* to) {
  const LevelRounder rounder(levels);
  float last[kBytes] = {};
  for (size_t i = 0; i < size; i += kBytes) {
    const float* values = from + i;
    if (size - i < kBytes) [[unlikely]] {
      std::copy_n(values, size - i, last);
      values = last;
    }
    KeepOpaque(values);
    const auto scaled = [&](size_t v) { return simd::Load(values + v * kLanes) * factor; };
    simd::StoreBytes(to + i, rounder.Round(scaled(0), scaled(1), scaled(2), scaled(3)), size - i);
  }
}

struct Extremes {
  float least;
  float greatest;
};

// With 0. They are found as bits, where NaN comes after infinity on the side of its sign.
Extremes FindExtremes(const float* from, size_t size) {
  simd::I32x4 above[2] = {};
  simd::U32x4 below[2] = {};
  const auto add = [&](size_t which, simd::F32x4 v) {
    const simd::I32x4 bits = simd::AsInt(v);
    const auto unsigned_bits = reinterpret_cast<simd::U32x4>(bits);
    above[which] = above[which] < bits ? bits : above[which];
    below[which] = below[which] < unsigned_bits ? unsigned_bits : below[which];
  };
  size_t i = 0;
  for (; i + 2 * kLanes <= size; i += 2 * kLanes) {
    add(0, simd::Load(from + i));
    add(1, simd::Load(from + i + kLanes));
  }
#pragma clang loop unroll(disable)
  for (; i < size; ++i) add(0, simd::Splat(from[i]));
  int32_t greatest = 0;
  uint32_t least = std::bit_cast<uint32_t>(-0.0F);
  for (int lane = 0; lane < kLanes; ++lane) {
    greatest = std::max({greatest, int32_t{above[0][lane]}, int32_t{above[1][lane]}});
    least = std::max({least, uint32_t{below[0][lane]}, uint32_t{below[1][lane]}});
  }
  return {std::bit_cast<float>(least), std::bit_cast<float>(greatest)};
}

RowRange QuantizeRow(const float* from, size_t size, const RangeRule& rule, uint8_t* to) {
  const auto [least, greatest] = FindExtremes(from, size);
  const float extent =
      rule.is_symmetric ? std::max(-least, greatest) + rule.epsilon : greatest - least;
  const bool is_finite = std::isfinite(least) && std::isfinite(greatest) && std::isfinite(extent);
  const float factor = is_finite ? std::min((rule.is_symmetric ? 127 : 255) / extent, FLT_MAX) : 0;
  Levels levels;
  if (is_finite && !rule.is_symmetric) {
    levels.zero_point = static_cast<int>(std::nearbyint(INT8_MIN - least * factor));
  }
  RoundRun(from, size, factor, levels, to);
  return {is_finite ? 1 / factor : NAN, levels.zero_point};
}

}  // namespace

void QuantizeFloats(const float* from, size_t size, float scale, const Levels& levels,
                    uint8_t* to) {
  ParallelForUnits(size, kUnit, Work::Bytes(uint64_t{size} * 8), [&](size_t begin, size_t end) {
    RoundRun(from + begin, end - begin, 1 / scale, levels, to + begin);
  });
}

void DequantizeLevels(const uint8_t* from, size_t size, float scale, const Levels& levels,
                      float* to) {
  ParallelForUnits(size, kUnit, Work::Bytes(uint64_t{size} * 8), [&](size_t begin, size_t end) {
    const simd::I8x16 flip = simd::SplatByte(levels.flip());
    const simd::I16x8 zero = simd::I16x8{} + static_cast<int16_t>(levels.zero_point);
    size_t i = begin;
    for (; i + kBytes <= end; i += kBytes) {
      simd::I32x4 wide[4];
      simd::Widen(simd::LoadAs(from + i) ^ flip, zero, wide);
      TENSORLOOM_UNROLL
      for (size_t v = 0; v < 4; ++v)
        simd::Store(to + i + v * kLanes, simd::ToFloat(wide[v]) * scale);
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (; i < end; ++i) {
      to[i] = static_cast<float>(levels.LevelOf(from[i]) - levels.zero_point) * scale;
    }
  });
}

void LookUpBytes(const uint8_t* from, size_t size, const uint8_t* table, uint8_t* to) {
  ParallelForUnits(size, kUnit, Work::Bytes(uint64_t{size} * 24), [=](size_t begin, size_t end) {
    const uint8_t *const entries = table, *const last = from + end;
    const uint8_t* in = from + begin;
    uint8_t* out = to + begin;
    for (; last - in >= 8; in += 8, out += 8) {
      KeepOpaque(in);
      KeepOpaque(out);
      uint8_t found[8];
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < 8; ++i) found[i] = entries[in[i]];
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < 8; ++i) out[i] = found[i];
    }
#pragma clang loop unroll(disable) vectorize(disable)
    while (in < last) *out++ = entries[*in++];
  });
}

void QuantizeRows(const float* from, size_t rows, size_t depth, const RangeRule& rule, uint8_t* to,
                  RowRange* ranges) {
  ParallelFor(rows, Work::Bytes(uint64_t{rows} * depth * 12), [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      ranges[row] = QuantizeRow(from + row * depth, depth, rule, to + row * depth);
    }
  });
}

}  // namespace tensorloom
