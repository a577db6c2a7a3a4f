#include "compute/reduce_floats.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compute/simd.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

// Longer runs are halved, and the halves' results combined.
constexpr size_t kLeafElements = 1024;
constexpr size_t kLeafRows = 128;
// Narrower rows are laid side by side until they are about this wide.
constexpr size_t kWideRow = 64;

struct Sum {
  static constexpr float kIdentity = 0;
  static F32x4 Combine(F32x4 a, F32x4 b) { return a + b; }
};
struct Product {
  static constexpr float kIdentity = 1;
  static F32x4 Combine(F32x4 a, F32x4 b) { return a * b; }
};
struct Max {
  static constexpr float kIdentity = -INFINITY;
  static F32x4 Combine(F32x4 a, F32x4 b) { return simd::Max(a, b); }
};
struct Min {
  static constexpr float kIdentity = INFINITY;
  static F32x4 Combine(F32x4 a, F32x4 b) { return simd::Min(a, b); }
};
// Elements only ever come second in these, so a NaN is dropped.
struct MaxNumber : Max {
  static F32x4 Combine(F32x4 a, F32x4 b) { return simd::FastMax(a, b); }
};
struct MinNumber : Min {
  static F32x4 Combine(F32x4 a, F32x4 b) { return simd::FastMin(a, b); }
};

template <class Op>
TENSORLOOM_INLINE F32x4 FoldLeaf(const float* from, size_t size) {
  F32x4 a = simd::Splat(Op::kIdentity);
  if (size >= 4 * kLanes) {
    F32x4 b = a, c = a, d = a;
#pragma clang loop unroll(disable)
    for (; size >= 4 * kLanes; size -= 4 * kLanes, from += 4 * kLanes) {
      a = Op::Combine(a, simd::Load(from));
      b = Op::Combine(b, simd::Load(from + kLanes));
      c = Op::Combine(c, simd::Load(from + 2 * kLanes));
      d = Op::Combine(d, simd::Load(from + 3 * kLanes));
    }
    a = Op::Combine(Op::Combine(a, b), Op::Combine(c, d));
  }
#pragma clang loop unroll(disable)
  for (; size >= kLanes; size -= kLanes, from += kLanes) a = Op::Combine(a, simd::Load(from));
  return size == 0 ? a : Op::Combine(a, simd::LoadPartial(from, size, Op::kIdentity));
}

template <class Op>
[[gnu::noinline]] F32x4 FoldHalves(const float* from, size_t size) {
  if (size <= kLeafElements) return FoldLeaf<Op>(from, size);
  const size_t half = size / 2 / (4 * kLanes) * (4 * kLanes);
  return Op::Combine(FoldHalves<Op>(from, half), FoldHalves<Op>(from + half, size - half));
}

template <class Op>
TENSORLOOM_INLINE float FoldLanes(F32x4 v) {
  v = Op::Combine(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
  return Op::Combine(v, __builtin_shufflevector(v, v, 1, 0, 3, 2))[0];
}

// Combines one row, or four, into `totals`.
template <class Op, bool kFourRows>
[[gnu::noinline]] void Accumulate(const float* rows, size_t width, float* totals) {
  const auto combine = [&](size_t i, auto load) {
    F32x4 v = load(rows + i);
    if constexpr (kFourRows) {
      v = Op::Combine(Op::Combine(v, load(rows + width + i)),
                      Op::Combine(load(rows + 2 * width + i), load(rows + 3 * width + i)));
    }
    return Op::Combine(load(totals + i), v);
  };
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; i + kLanes <= width; i += kLanes) {
    simd::Store(totals + i, combine(i, [](const float* from) { return simd::Load(from); }));
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < width; ++i) {
    totals[i] = combine(i, [](const float* from) { return simd::Splat(*from); })[0];
  }
}

// All that differs between reductions along an outer axis.
struct Accumulators {
  float identity;
  void (*one_row)(const float* rows, size_t width, float* totals);
  void (*four_rows)(const float* rows, size_t width, float* totals);
};

[[gnu::noinline]] void FoldRows(const Accumulators& op, const float* rows, size_t count,
                                size_t width, float* totals) {
  if (count > kLeafRows) {
    const size_t half = count / 8 * 4;
    std::vector<float> others(width);
    FoldRows(op, rows, half, width, totals);
    FoldRows(op, rows + half * width, count - half, width, others.data());
    return op.one_row(others.data(), width, totals);
  }
  std::fill_n(totals, width, op.identity);
  for (; count >= 4; count -= 4, rows += 4 * width) op.four_rows(rows, width, totals);
  for (; count > 0; --count, rows += width) op.one_row(rows, width, totals);
}

[[gnu::noinline]] void ReduceOuterAxis(const Accumulators& op, const float* input, ReducedAxis axis,
                                       float* output) {
  const size_t width = axis.inner;
  const size_t joined = kWideRow / width / kLanes * kLanes;
  for (size_t i = 0; i < axis.outer; ++i, input += axis.size * width, output += width) {
    if (joined == 0 || axis.size < 4 * joined) {
      FoldRows(op, input, axis.size, width, output);
      continue;
    }
    float partial[kWideRow];
    const size_t rest = axis.size % joined;
    FoldRows(op, input, axis.size / joined, joined * width, partial);
    op.one_row(input + (axis.size - rest) * width, rest * width, partial);
    FoldRows(op, partial, joined, width, output);
  }
}

template <class Op>
void ReduceWith(const float* input, ReducedAxis axis, float* output) {
  if (axis.inner > 1) {
    const Accumulators op = {Op::kIdentity, Accumulate<Op, false>, Accumulate<Op, true>};
    return ReduceOuterAxis(op, input, axis, output);
  }
  for (size_t i = 0; i < axis.outer; ++i, input += axis.size) {
    output[i] = FoldLanes<Op>(axis.size <= kLeafElements ? FoldLeaf<Op>(input, axis.size)
                                                         : FoldHalves<Op>(input, axis.size));
  }
}

}  // namespace

void ReduceFloats(Reduction reduction, const float* input, ReducedAxis axis, float* output) {
  switch (reduction) {
    case Reduction::kSum:
      return ReduceWith<Sum>(input, axis, output);
    case Reduction::kProduct:
      return ReduceWith<Product>(input, axis, output);
    case Reduction::kMax:
      return ReduceWith<Max>(input, axis, output);
    case Reduction::kMin:
      return ReduceWith<Min>(input, axis, output);
  }
}

float LargestNumber(const float* values, size_t size) {
  return FoldLanes<MaxNumber>(FoldLeaf<MaxNumber>(values, size));
}

float SmallestNumber(const float* values, size_t size) {
  return FoldLanes<MinNumber>(FoldLeaf<MinNumber>(values, size));
}

}  // namespace tensorloom
