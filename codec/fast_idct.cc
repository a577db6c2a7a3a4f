// The fast inverse DCT of Arai, Agui and Nakajima, in SIMD, which libjpeg-turbo lacks for
// WebAssembly. It keeps to 16 bits as the library does on x86, so that even the rare blocks that
// overflow there get TensorFlow's pixels.
#include <wasm_simd128.h>

#include <array>

#include "jpeg_source.h"

namespace {

using Lanes = int16_t __attribute__((vector_size(16)));
using Integers = int32_t __attribute__((vector_size(32), aligned(4)));
using Block = std::array<Lanes, DCTSIZE>;

// Multiplies by a number of 256ths, rounding down.
Lanes Scale(Lanes x, int factor) {
  const v128_t wide_factor = wasm_i16x8_splat(static_cast<int16_t>(factor * 64));
  const auto scaled = v128_t(x << 2);
  return Lanes(wasm_i16x8_shuffle(wasm_i32x4_extmul_low_i16x8(scaled, wide_factor),
                                  wasm_i32x4_extmul_high_i16x8(scaled, wide_factor), 1, 3, 5, 7, 9,
                                  11, 13, 15));
}

[[gnu::always_inline]] inline Block TransformColumns(const Block& x) {
  constexpr int kRootTwo = 362;
  const Lanes sum = x[0] + x[4];
  const Lanes difference = x[0] - x[4];
  const Lanes outer = x[2] + x[6];
  const Lanes inner = Scale(x[2] - x[6], kRootTwo) - outer;
  const Lanes even[] = {sum + outer, difference + inner, difference - inner, sum - outer};

  const Lanes a = x[1] - x[7];
  const Lanes b = x[5] - x[3];
  const Lanes shared = Scale(a + b, 473);
  Lanes odd[4];
  odd[0] = x[1] + x[7] + x[5] + x[3];
  odd[1] = Scale(b, -413) - b + shared - odd[0];
  odd[2] = Scale(x[1] + x[7] - x[5] - x[3], kRootTwo) - odd[1];
  odd[3] = shared - Scale(a, 277) - odd[2];
  return {even[0] + odd[0], even[1] + odd[1], even[2] + odd[2], even[3] + odd[3],
          even[3] - odd[3], even[2] - odd[2], even[1] - odd[1], even[0] - odd[0]};
}

// Interleaving the upper rows with the lower ones, three times over, transposes.
[[gnu::always_inline]] inline Block Transpose(Block x) {
#pragma unroll
  for (int round = 0; round < 3; ++round) {
    const Block from = x;
#pragma unroll
    for (size_t i = 0; i < 4; ++i) {
      x[2 * i] = __builtin_shufflevector(from[i], from[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      x[2 * i + 1] = __builtin_shufflevector(from[i], from[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
  }
  return x;
}

}  // namespace

// In place of the library's own.
extern "C" void jpeg_idct_ifast(j_decompress_ptr, jpeg_component_info* component,
                                JCOEFPTR coefficients, JSAMPARRAY rows, JDIMENSION column) {
  const auto* steps = static_cast<const Integers*>(component->dct_table);
  Block block;
#pragma unroll
  for (size_t i = 0; i < DCTSIZE; ++i) {
    block[i] = Lanes(wasm_v128_load(coefficients + i * DCTSIZE)) *
               __builtin_convertvector(steps[i], Lanes);
  }
  block = Transpose(TransformColumns(Transpose(TransformColumns(block))));
#pragma unroll
  for (size_t i = 0; i < DCTSIZE; ++i) {
    const auto samples = v128_t((block[i] >> 5) + CENTERJSAMPLE);
    wasm_v128_store64_lane(rows[i] + column, wasm_u8x16_narrow_i16x8(samples, samples), 0);
  }
}
