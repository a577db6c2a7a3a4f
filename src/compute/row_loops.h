// Makes row functions out of a captureless lambda on single elements or on vectors.
#pragma once

#include <bit>
#include <type_traits>

#include "compute/row.h"
#include "compute/simd.h"

namespace tensorloom {

// Elements are converted to `Computed` for the op, and back unless it gives a bool.
template <class Op, class Stored, class Computed, size_t... kInput>
void ScalarRow(const RowInput* inputs, void* output, size_t size) {
  const Stored* from[] = {static_cast<const Stored*>(inputs[kInput].data)...};
  const size_t steps[] = {(sizeof...(kInput) > 1 && inputs[kInput].is_scalar ? 0U : 1U)...};
  using Result = decltype(Op()(Computed(*from[kInput])...));
  using Output = std::conditional_t<std::is_same_v<Result, bool>, bool, Stored>;
  auto* to = static_cast<Output*>(output);
#pragma clang loop vectorize(disable) unroll(disable)
  for (const Output* end = to + size; to != end; ++to) {
    *to = static_cast<Output>(Op()(Computed(*from[kInput])...));
    ((from[kInput] += steps[kInput]), ...);
  }
}

namespace row_loops {

using simd::F32x4;
using simd::I32x4;
using simd::kLanes;

inline constexpr size_t kStep = 2 * kLanes;

// Where `long` has 32 bits, the compiler makes a comparison's lanes of that type and not of `int`.
template <class Vector>
inline constexpr bool kIsMask =
    std::is_same_v<Vector, I32x4> || std::is_same_v<Vector, decltype(F32x4{} < F32x4{})>;

// Reads an input of 4-byte elements, `kStep` at a time. A scalar is read from copies of itself, so
// that one loop serves every mix of scalars and rows.
struct Cursor {
  TENSORLOOM_INLINE Cursor(const RowInput& input, bool may_be_scalar, float* copies)
      : at(static_cast<const float*>(input.data)) {
    if (may_be_scalar && input.is_scalar) {
      float value = 0;
      std::memcpy(&value, at, sizeof value);
      simd::Store(copies, simd::Splat(value));
      simd::Store(copies + kLanes, simd::Splat(value));
      at = copies;
      step = 0;
    }
  }

  const float* at;
  size_t step = kStep;
};

template <class Vector>
TENSORLOOM_INLINE void Write(float* to, Vector values) {
  simd::Store(to, std::bit_cast<F32x4>(values));
}

TENSORLOOM_INLINE void Write(bool* to, I32x4 mask) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  const auto bytes = std::bit_cast<Bytes>(mask);
  const Bytes packed =
      __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  const int32_t bools = std::bit_cast<I32x4>(packed)[0] & 0x01010101;
  std::memcpy(to, &bools, sizeof bools);
}

// These touch at most `count` elements. They are out of line because every op's last lanes use
// them.
F32x4 ReadUpTo(const float* from, size_t count);
void WriteUpTo(float* to, F32x4 values, size_t count);
void WriteUpTo(bool* to, F32x4 mask, size_t count);

}  // namespace row_loops

// For 4-byte elements. An op that gives a comparison's mask writes bools.
template <class Op, class Vector, size_t... kInput>
[[gnu::flatten]] void VectorRow(const RowInput* inputs, void* output, size_t size) {
  using row_loops::kStep;
  using simd::kLanes;
  float copies[sizeof...(kInput)][kStep];
  row_loops::Cursor from[] = {{inputs[kInput], sizeof...(kInput) > 1, copies[kInput]}...};
  const auto apply = [](auto... lanes) { return Op()(std::bit_cast<Vector>(lanes)...); };
  using Result = decltype(apply(simd::Load(from[kInput].at)...));
  using Output = std::conditional_t<row_loops::kIsMask<Result>, bool, float>;
  auto* to = static_cast<Output*>(output);
#pragma clang loop unroll(disable)
  for (const Output* end = to + size / kStep * kStep; to != end; to += kStep) {
    const Result low = apply(simd::Load(from[kInput].at)...);
    const Result high = apply(simd::Load(from[kInput].at + kLanes)...);
    row_loops::Write(to, low);
    row_loops::Write(to + kLanes, high);
    ((from[kInput].at += from[kInput].step), ...);
  }
#pragma clang loop unroll(disable)
  for (size_t i = 0, rest = size % kStep; i < rest; i += kLanes) {
    const Result result = apply(row_loops::ReadUpTo(from[kInput].at + i, rest - i)...);
    row_loops::WriteUpTo(to + i, std::bit_cast<simd::F32x4>(result), rest - i);
  }
}

}  // namespace tensorloom
