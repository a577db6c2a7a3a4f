// The epilogue for sums that do not fill a register tile.
#include "compute/epilogue.h"

namespace tensorloom {

ResultMatrix ResultMatrix::From(size_t row, size_t column) const {
  ResultMatrix part = *this;
  part.data += row * stride + column;
  if (epilogue.addend) part.epilogue.addend += row * stride + column;
  if (epilogue.bias) part.epilogue.bias += column;
  if (epilogue.slopes) part.epilogue.slopes += column;
  return part;
}

void ResultMatrix::StoreRow(const float* sums, size_t count, size_t row, size_t column) const {
  size_t j = 0;
  for (; j + simd::kLanes <= count; j += simd::kLanes) {
    simd::F32x4 sum[1][1] = {{simd::Load(sums + j)}};
    Finish(
        sum, row, column + j, 1, [](const float* from) { return simd::Load(from); },
        [](float* to, simd::F32x4 v) { simd::Store(to, v); });
  }
  for (; j < count; ++j) {
    simd::F32x4 sum[1][1] = {{simd::Splat(sums[j])}};
    Finish(
        sum, row, column + j, 1, [](const float* from) { return simd::Splat(*from); },
        [](float* to, simd::F32x4 v) { *to = v[0]; });
  }
}

}  // namespace tensorloom
