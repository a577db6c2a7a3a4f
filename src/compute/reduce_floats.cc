#include "compute/reduce_floats.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"
#include "compute/simd.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

// Longer runs are halved, and the halves' results combined.
constexpr size_t kLeafElements = 1024;
constexpr size_t kLeafRows = 128;
// Narrower rows are laid side by side until they are about this wide.
constexpr size_t kWideRow = 256;
// Wider rows are folded a part at a time, so that the partial results fit the stack.
constexpr size_t kPartColumns = 1024;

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

size_t FirstHalf(size_t size) { return size / 2 / (4 * kLanes) * (4 * kLanes); }

Work WorkOf(uint64_t elements) { return Work::Bytes(elements * sizeof(float)); }

template <class Op>
[[gnu::noinline]] F32x4 FoldHalves(const float* from, size_t size) {
  if (size <= kLeafElements) return FoldLeaf<Op>(from, size);
  const size_t half = FirstHalf(size);
  return Op::Combine(FoldHalves<Op>(from, half), FoldHalves<Op>(from + half, size - half));
}

// FoldHalves, with the runs of the fourth halving shared among threads.
template <class Op>
[[gnu::noinline]] F32x4 FoldLongRun(const float* from, size_t size) {
  constexpr size_t kRuns = 16;
  size_t starts[kRuns + 1] = {};
  starts[kRuns] = size;
  for (size_t step = kRuns; step > 1; step /= 2) {
    for (size_t i = 0; i < kRuns; i += step) {
      starts[i + step / 2] = starts[i] + FirstHalf(starts[i + step] - starts[i]);
    }
  }
  F32x4 folds[kRuns];
  ParallelFor(kRuns, WorkOf(size), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      folds[i] = FoldHalves<Op>(from + starts[i], starts[i + 1] - starts[i]);
    }
  });
  for (size_t step = 1; step < kRuns; step *= 2) {
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < kRuns; i += 2 * step) folds[i] = Op::Combine(folds[i], folds[i + step]);
  }
  return folds[0];
}

template <class Op>
TENSORLOOM_INLINE float FoldLanes(F32x4 v) {
  v = Op::Combine(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
  return Op::Combine(v, __builtin_shufflevector(v, v, 1, 0, 3, 2))[0];
}

// Combines one row, or four, into `totals`.
template <class Op, bool kFourRows>
[[gnu::noinline]] void Accumulate(const float* rows, size_t stride, size_t width, float* totals) {
  const auto combine = [&](size_t i, auto load) {
    F32x4 v = load(rows + i);
    if constexpr (kFourRows) {
      v = Op::Combine(Op::Combine(v, load(rows + stride + i)),
                      Op::Combine(load(rows + 2 * stride + i), load(rows + 3 * stride + i)));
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
  void (*one_row)(const float* rows, size_t stride, size_t width, float* totals);
  void (*four_rows)(const float* rows, size_t stride, size_t width, float* totals);
};

[[gnu::noinline]] void FoldRows(const Accumulators& op, const float* rows, size_t count,
                                size_t stride, size_t width, float* totals) {
  if (count > kLeafRows) {
    const size_t half = count / 8 * 4;
    float others[kPartColumns];
    FoldRows(op, rows, half, stride, width, totals);
    FoldRows(op, rows + half * stride, count - half, stride, width, others);
    return op.one_row(others, stride, width, totals);
  }
  std::fill_n(totals, width, op.identity);
  for (; count >= 4; count -= 4, rows += 4 * stride) op.four_rows(rows, stride, width, totals);
  for (; count > 0; --count, rows += stride) op.one_row(rows, stride, width, totals);
}

void FoldMatrix(const Accumulators& op, const float* input, size_t rows, size_t width,
                float* output) {
  const size_t joined = kWideRow / width / kLanes * kLanes;
  if (joined > 0 && rows >= 4 * joined) {
    float partial[kWideRow];
    const size_t rest = rows % joined;
    FoldRows(op, input, rows / joined, joined * width, joined * width, partial);
    op.one_row(input + (rows - rest) * width, 0, rest * width, partial);
    return FoldRows(op, partial, joined, width, width, output);
  }
  ParallelForUnits(width, kPartColumns / 4, WorkOf(rows * width), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; i += kPartColumns) {
      FoldRows(op, input + i, rows, width, std::min(kPartColumns, end - i), output + i);
    }
  });
}

[[gnu::noinline]] void ReduceOuterAxis(const Accumulators& op, const float* input, ReducedAxis axis,
                                       float* output) {
  const size_t matrix = axis.size * axis.inner;
  ParallelFor(axis.outer, WorkOf(axis.outer * matrix), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      FoldMatrix(op, input + i * matrix, axis.size, axis.inner, output + i * axis.inner);
    }
  });
}

template <class Op>
void ReduceWith(const float* input, ReducedAxis axis, float* output) {
  if (axis.inner > 1) {
    const Accumulators op = {Op::kIdentity, Accumulate<Op, false>, Accumulate<Op, true>};
    return ReduceOuterAxis(op, input, axis, output);
  }
  ParallelFor(axis.outer, WorkOf(axis.outer * axis.size), [&](size_t begin, size_t end) {
    const size_t size = axis.size;
    const auto fold_long = size < 64 * kLeafElements ? FoldHalves<Op> : FoldLongRun<Op>;
    float* to = output + begin;
    for (const float *row = input + begin * size, *last = input + end * size; row != last;
         row += size) {
      *to++ = FoldLanes<Op>(size <= kLeafElements ? FoldLeaf<Op>(row, size) : fold_long(row, size));
    }
  });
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
