// Vectors of 8- and 16-bit integers, beside those of compute/simd.h.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "compute/codegen.h"
#include "compute/simd.h"

namespace tensorloom::simd {

inline constexpr size_t kBytes = 16;

using I8x8 = int8_t __attribute__((vector_size(8)));
using I8x16 = int8_t __attribute__((vector_size(16)));
using I16x8 = int16_t __attribute__((vector_size(16)));
using U64x2 = uint64_t __attribute__((vector_size(16)));

template <class Vector = I8x16>
TENSORLOOM_INLINE Vector LoadAs(const void* from) {
  Vector v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

template <class Vector>
TENSORLOOM_INLINE void StoreAs(void* to, Vector v) {
  std::memcpy(to, &v, sizeof v);
}

TENSORLOOM_INLINE I8x16 SplatByte(int value) { return I8x16{} + static_cast<int8_t>(value); }

// These two touch only `count` bytes, fewer than a vector.
I8x16 LoadFewBytes(const uint8_t* from, size_t count);
void StoreFewBytes(uint8_t* to, I8x16 v, size_t count);

// At most a vector of the `left` bytes.
TENSORLOOM_INLINE I8x16 LoadBytes(const uint8_t* from, size_t left) {
  return left >= kBytes ? LoadAs(from) : LoadFewBytes(from, left);
}
TENSORLOOM_INLINE void StoreBytes(uint8_t* to, I8x16 v, size_t left) {
  if (left >= kBytes) [[likely]] {
    StoreAs(to, v);
  } else {
    StoreFewBytes(to, v, left);
  }
}

// Wraps around, as the sums of a product may on their way.
TENSORLOOM_INLINE I32x4 WrappingAdd(I32x4 a, I32x4 b) {
  return reinterpret_cast<I32x4>(reinterpret_cast<U32x4>(a) + reinterpret_cast<U32x4>(b));
}
TENSORLOOM_INLINE I32x4 WrappingMul(I32x4 a, I32x4 b) {
  return reinterpret_cast<I32x4>(reinterpret_cast<U32x4>(a) * reinterpret_cast<U32x4>(b));
}

// Low and High widen half of the lanes. Narrow saturates.
#ifdef __wasm_simd128__

TENSORLOOM_INLINE I16x8 Low(I8x16 v) { return I16x8(wasm_i16x8_extend_low_i8x16(v128_t(v))); }
TENSORLOOM_INLINE I16x8 High(I8x16 v) { return I16x8(wasm_i16x8_extend_high_i8x16(v128_t(v))); }
TENSORLOOM_INLINE I32x4 Low(I16x8 v) { return wasm_i32x4_extend_low_i16x8(v128_t(v)); }
TENSORLOOM_INLINE I32x4 High(I16x8 v) { return wasm_i32x4_extend_high_i16x8(v128_t(v)); }
TENSORLOOM_INLINE I16x8 LoadWidened(const void* from) { return I16x8(wasm_i16x8_load8x8(from)); }
TENSORLOOM_INLINE I16x8 Narrow(I32x4 a, I32x4 b) { return I16x8(wasm_i16x8_narrow_i32x4(a, b)); }
TENSORLOOM_INLINE I8x16 Narrow(I16x8 a, I16x8 b) {
  return I8x16(wasm_i8x16_narrow_i16x8(v128_t(a), v128_t(b)));
}
TENSORLOOM_INLINE I8x16 Min(I8x16 a, I8x16 b) { return __builtin_elementwise_min(a, b); }
TENSORLOOM_INLINE I8x16 Max(I8x16 a, I8x16 b) { return __builtin_elementwise_max(a, b); }

#else

template <class Wide, class Vector>
TENSORLOOM_INLINE Wide WidenHalf(Vector v, size_t half) {
  constexpr size_t kCount = sizeof(Wide) / sizeof(Wide{}[0]);
  Wide wide;
  for (size_t i = 0; i < kCount; ++i) wide[i] = v[half * kCount + i];
  return wide;
}

template <class Narrowed, class Vector>
TENSORLOOM_INLINE Narrowed NarrowBoth(Vector a, Vector b, int limit) {
  constexpr size_t kCount = sizeof(Vector) / sizeof(a[0]);
  Narrowed narrow;
  for (size_t i = 0; i < 2 * kCount; ++i) {
    narrow[i] = std::clamp<int>((i < kCount ? a : b)[i % kCount], -limit - 1, limit);
  }
  return narrow;
}

TENSORLOOM_INLINE I16x8 Low(I8x16 v) { return WidenHalf<I16x8>(v, 0); }
TENSORLOOM_INLINE I16x8 High(I8x16 v) { return WidenHalf<I16x8>(v, 1); }
TENSORLOOM_INLINE I32x4 Low(I16x8 v) { return WidenHalf<I32x4>(v, 0); }
TENSORLOOM_INLINE I32x4 High(I16x8 v) { return WidenHalf<I32x4>(v, 1); }
TENSORLOOM_INLINE I16x8 LoadWidened(const void* from) {
  return __builtin_convertvector(LoadAs<I8x8>(from), I16x8);
}
TENSORLOOM_INLINE I16x8 Narrow(I32x4 a, I32x4 b) { return NarrowBoth<I16x8>(a, b, INT16_MAX); }
TENSORLOOM_INLINE I8x16 Narrow(I16x8 a, I16x8 b) { return NarrowBoth<I8x16>(a, b, INT8_MAX); }
TENSORLOOM_INLINE I8x16 Min(I8x16 a, I8x16 b) { return b < a ? b : a; }
TENSORLOOM_INLINE I8x16 Max(I8x16 a, I8x16 b) { return a < b ? b : a; }

#endif

// The bytes less `offset`, as four vectors.
TENSORLOOM_INLINE void Widen(I8x16 v, I16x8 offset, I32x4 (&wide)[4]) {
  const I16x8 low = Low(v) - offset, high = High(v) - offset;
  wide[0] = Low(low);
  wide[1] = High(low);
  wide[2] = Low(high);
  wide[3] = High(high);
}

}  // namespace tensorloom::simd
