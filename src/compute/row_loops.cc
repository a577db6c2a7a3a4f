#include "compute/row_loops.h"

namespace tensorloom::row_loops {

F32x4 ReadUpTo(const float* from, size_t count) {
  return count >= kLanes ? simd::Load(from) : simd::LoadPartial(from, count);
}

void WriteUpTo(float* to, F32x4 values, size_t count) {
  if (count >= kLanes) {
    simd::Store(to, values);
  } else {
    simd::StorePartial(to, values, count);
  }
}

void WriteUpTo(bool* to, F32x4 mask, size_t count) {
  for (size_t lane = 0; lane < kLanes && lane < count; ++lane) {
    to[lane] = simd::AsInt(mask)[lane] != 0;
  }
}

}  // namespace tensorloom::row_loops
