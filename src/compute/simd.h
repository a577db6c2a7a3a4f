// Four-lane float and integer vectors: WebAssembly SIMD, or the host's own in a native build.
// Arithmetic, bitwise and comparison operators work lane by lane, as does `v[lane]`.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

#define TENSORLOOM_INLINE inline __attribute__((always_inline))

namespace tensorloom::simd {

inline constexpr int kLanes = 4;

using F32x4 = float __attribute__((vector_size(16)));
// Also the result of a comparison: all ones where it holds, zero elsewhere.
using I32x4 = int32_t __attribute__((vector_size(16)));
using U32x4 = uint32_t __attribute__((vector_size(16)));

TENSORLOOM_INLINE F32x4 Splat(float x) { return F32x4{x, x, x, x}; }
TENSORLOOM_INLINE I32x4 Splat(int32_t x) { return I32x4{x, x, x, x}; }

// Loads and stores need no alignment.
TENSORLOOM_INLINE F32x4 Load(const float* from) {
  F32x4 v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

TENSORLOOM_INLINE I32x4 Load(const int32_t* from) {
  I32x4 v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

TENSORLOOM_INLINE void Store(float* to, F32x4 v) { std::memcpy(to, &v, sizeof v); }
TENSORLOOM_INLINE void Store(int32_t* to, I32x4 v) { std::memcpy(to, &v, sizeof v); }

// Reads only `count` floats, 1 to 4; the other lanes hold `fill`.
TENSORLOOM_INLINE F32x4 LoadPartial(const float* from, size_t count, float fill = 0.0f) {
  F32x4 v = Splat(fill);
  v[0] = from[0];
  if (count > 1) v[1] = from[1];
  if (count > 2) v[2] = from[2];
  if (count > 3) v[3] = from[3];
  return v;
}

// Writes only the first `count` lanes, 1 to 4.
TENSORLOOM_INLINE void StorePartial(float* to, F32x4 v, size_t count) {
  to[0] = v[0];
  if (count > 1) to[1] = v[1];
  if (count > 2) to[2] = v[2];
  if (count > 3) to[3] = v[3];
}

// The same bits as another type.
TENSORLOOM_INLINE I32x4 AsInt(F32x4 v) { return reinterpret_cast<I32x4>(v); }
TENSORLOOM_INLINE F32x4 AsFloat(I32x4 v) { return reinterpret_cast<F32x4>(v); }

TENSORLOOM_INLINE F32x4 ToFloat(I32x4 v) { return __builtin_convertvector(v, F32x4); }

// `if_true` where `mask`, the result of a comparison, holds.
TENSORLOOM_INLINE I32x4 Select(I32x4 mask, I32x4 if_true, I32x4 if_false) {
#ifdef __wasm_relaxed_simd__
  return wasm_i32x4_relaxed_laneselect(if_true, if_false, mask);
#else
  return (if_true & mask) | (if_false & ~mask);
#endif
}

TENSORLOOM_INLINE F32x4 Select(I32x4 mask, F32x4 if_true, F32x4 if_false) {
  return AsFloat(Select(mask, AsInt(if_true), AsInt(if_false)));
}

TENSORLOOM_INLINE I32x4 IsNan(F32x4 v) { return v != v; }
TENSORLOOM_INLINE F32x4 Abs(F32x4 v) { return AsFloat(AsInt(v) & INT32_MAX); }

// MulAdd is a * b + c; whether it rounds once or twice depends on the build and the processor.
// FastMin and FastMax are one instruction, and return `a` when either is NaN: `FastMax(x, zero)`
// keeps a NaN in x. Round takes halves to the even neighbour.
#ifdef __wasm_simd128__

TENSORLOOM_INLINE F32x4 MulAdd(F32x4 a, F32x4 b, F32x4 c) {
#ifdef __wasm_relaxed_simd__
  return AsFloat(wasm_f32x4_relaxed_madd(AsInt(a), AsInt(b), AsInt(c)));
#else
  return a * b + c;
#endif
}

TENSORLOOM_INLINE F32x4 FastMin(F32x4 a, F32x4 b) { return __builtin_wasm_pmin_f32x4(a, b); }
TENSORLOOM_INLINE F32x4 FastMax(F32x4 a, F32x4 b) { return __builtin_wasm_pmax_f32x4(a, b); }
TENSORLOOM_INLINE F32x4 Sqrt(F32x4 v) { return __builtin_wasm_sqrt_f32x4(v); }
TENSORLOOM_INLINE F32x4 Floor(F32x4 v) { return __builtin_wasm_floor_f32x4(v); }
TENSORLOOM_INLINE F32x4 Ceil(F32x4 v) { return __builtin_wasm_ceil_f32x4(v); }
TENSORLOOM_INLINE F32x4 Round(F32x4 v) { return __builtin_wasm_nearest_f32x4(v); }
TENSORLOOM_INLINE bool Any(I32x4 mask) { return wasm_v128_any_true(mask); }

#else

template <typename Function>
TENSORLOOM_INLINE F32x4 EachLane(F32x4 v, Function f) {
  return F32x4{f(v[0]), f(v[1]), f(v[2]), f(v[3])};
}

TENSORLOOM_INLINE F32x4 MulAdd(F32x4 a, F32x4 b, F32x4 c) { return a * b + c; }
TENSORLOOM_INLINE F32x4 FastMin(F32x4 a, F32x4 b) { return Select(b < a, b, a); }
TENSORLOOM_INLINE F32x4 FastMax(F32x4 a, F32x4 b) { return Select(a < b, b, a); }
TENSORLOOM_INLINE F32x4 Sqrt(F32x4 v) { return EachLane(v, sqrtf); }
TENSORLOOM_INLINE F32x4 Floor(F32x4 v) { return EachLane(v, floorf); }
TENSORLOOM_INLINE F32x4 Ceil(F32x4 v) { return EachLane(v, ceilf); }
TENSORLOOM_INLINE F32x4 Round(F32x4 v) { return EachLane(v, nearbyintf); }
TENSORLOOM_INLINE bool Any(I32x4 mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }

#endif

// NaN when either is NaN. Three instructions on x86, where WebAssembly's own min and max take
// eight.
TENSORLOOM_INLINE F32x4 Min(F32x4 a, F32x4 b) { return AsFloat(AsInt(FastMin(a, b)) | IsNan(b)); }
TENSORLOOM_INLINE F32x4 Max(F32x4 a, F32x4 b) { return AsFloat(AsInt(FastMax(a, b)) | IsNan(b)); }

TENSORLOOM_INLINE float SumLanes(F32x4 v) { return (v[0] + v[2]) + (v[1] + v[3]); }

TENSORLOOM_INLINE float MinLane(F32x4 v) {
  v = Min(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
  return Min(v, __builtin_shufflevector(v, v, 1, 0, 3, 2))[0];
}

TENSORLOOM_INLINE float MaxLane(F32x4 v) {
  v = Max(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
  return Max(v, __builtin_shufflevector(v, v, 1, 0, 3, 2))[0];
}

// Transposes the 4x4 matrix whose rows are the arguments.
TENSORLOOM_INLINE void Transpose(F32x4& r0, F32x4& r1, F32x4& r2, F32x4& r3) {
  const F32x4 low01 = __builtin_shufflevector(r0, r1, 0, 4, 1, 5);
  const F32x4 low23 = __builtin_shufflevector(r2, r3, 0, 4, 1, 5);
  const F32x4 high01 = __builtin_shufflevector(r0, r1, 2, 6, 3, 7);
  const F32x4 high23 = __builtin_shufflevector(r2, r3, 2, 6, 3, 7);
  r0 = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  r1 = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  r2 = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  r3 = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}

}  // namespace tensorloom::simd
