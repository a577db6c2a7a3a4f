#include "compute/hard_swish.h"

#include "compute/codegen.h"
#include "compute/row_loops.h"

namespace tensorloom {

void HardSwishRow(const RowInput* inputs, void* output, size_t size) {
  using simd::F32x4;
  using simd::kLanes;
  static constexpr float kThree = 3, kSix = 6;
  const F32x4 three = SplatOnce(&kThree), six = SplatOnce(&kSix);
  const F32x4 before = simd::Splat(*static_cast<const float*>(inputs[1].data));
  const F32x4 after = simd::Splat(*static_cast<const float*>(inputs[2].data));
  const auto swish = [&](F32x4 x) {
    return x * before * simd::FastMin(simd::FastMax(x + three, F32x4{}), six) * after;
  };
  const auto* from = static_cast<const float*>(inputs[0].data);
  auto* to = static_cast<float*>(output);
#pragma clang loop unroll(disable)
  for (; size >= 2 * kLanes; size -= 2 * kLanes, from += 2 * kLanes, to += 2 * kLanes) {
    const F32x4 low = swish(simd::Load(from)), high = swish(simd::Load(from + kLanes));
    simd::Store(to, low);
    simd::Store(to + kLanes, high);
  }
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < size; i += kLanes) {
    row_loops::WriteUpTo(to + i, swish(row_loops::ReadUpTo(from + i, size - i)), size - i);
  }
}

}  // namespace tensorloom
