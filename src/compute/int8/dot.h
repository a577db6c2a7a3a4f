// The multiply-add of integer kernels. Each 32-bit lane, a word, holds several levels of the input,
// and adds their products with as many weights to one sum.
#pragma once

#include "compute/int8/bytes.h"

namespace tensorloom {

// How a word holds the input's levels. All three give the same sums.
enum class Words : uint8_t {
  // Two of 16 bits, which plain SIMD can multiply.
  kPairs,
  // Four of 8 bits, for the relaxed dot product, which leaves the top bit to the processor. Arm
  // reads them as signed. x86 reads them as unsigned, so there each has 128 added.
  kSignedBytes,
  kUnsignedBytes,
};

// Tries the relaxed dot product once. It is not used where it saturates, as on x86 without VNNI.
Words FastestWords();

constexpr size_t LevelsInWord(Words words) { return words == Words::kPairs ? 2 : 4; }
// What has been added to each level.
constexpr int OffsetOf(Words words) { return words == Words::kUnsignedBytes ? 128 : 0; }

struct PairDot {
  static constexpr size_t kLevels = 2;

  // The weights of four sums, from as many bytes as there are.
  static TENSORLOOM_INLINE simd::I32x4 LoadWeights(const uint8_t* from) {
    return reinterpret_cast<simd::I32x4>(simd::LoadWidened(from));
  }

  static TENSORLOOM_INLINE simd::I32x4 Add(simd::I32x4 sums, simd::I32x4 weights,
                                           simd::I32x4 words) {
#ifdef __wasm_simd128__
    return simd::WrappingAdd(sums, wasm_i32x4_dot_i16x8(weights, words));
#else
    const auto a = reinterpret_cast<simd::I16x8>(weights), b = reinterpret_cast<simd::I16x8>(words);
    simd::I32x4 products = {};
    for (int i = 0; i < 8; ++i) products[i / 2] += a[i] * b[i];
    return simd::WrappingAdd(sums, products);
#endif
  }
};

#if defined(__wasm_relaxed_simd__) || !defined(__wasm_simd128__)
#define TENSORLOOM_HAS_BYTE_DOT

struct ByteDot {
  static constexpr size_t kLevels = 4;

  static TENSORLOOM_INLINE simd::I32x4 LoadWeights(const uint8_t* from) {
    return simd::LoadAs<simd::I32x4>(from);
  }

  static TENSORLOOM_INLINE simd::I32x4 Add(simd::I32x4 sums, simd::I32x4 weights,
                                           simd::I32x4 words) {
#ifdef __wasm_relaxed_simd__
    return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(weights, words, sums);
#else
    // As on Arm, so that the native tests cover that reading on any machine.
    const auto a = reinterpret_cast<simd::I8x16>(weights), b = reinterpret_cast<simd::I8x16>(words);
    simd::I32x4 products = {};
    for (int i = 0; i < 16; ++i) products[i / 4] += a[i] * b[i];
    return simd::WrappingAdd(sums, products);
#endif
  }
};

#endif

// Calls body.template operator()<Dot>() with the Dot for such words.
template <class Body>
TENSORLOOM_INLINE void DispatchDot([[maybe_unused]] Words words, Body body) {
#ifdef TENSORLOOM_HAS_BYTE_DOT
  if (words != Words::kPairs) return body.template operator()<ByteDot>();
#endif
  body.template operator()<PairDot>();
}

}  // namespace tensorloom
