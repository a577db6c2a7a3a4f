#include "ops/random/philox.h"

#include "compute/codegen.h"
#include "compute/simd.h"

namespace tensorloom {
namespace {

using simd::U32x4;

constexpr int kRounds = 10;
constexpr uint32_t kMultipliers[] = {0xD2511F53, 0xCD9E8D57};
constexpr uint32_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};

template <class Word>
struct Product {
  Word low;
  Word high;
};

TENSORLOOM_INLINE Product<uint32_t> Multiply(uint32_t a, uint32_t b) {
  const uint64_t product = uint64_t{a} * b;
  return {static_cast<uint32_t>(product), static_cast<uint32_t>(product >> 32)};
}

TENSORLOOM_INLINE Product<U32x4> Multiply(U32x4 a, uint32_t b) {
#ifdef __wasm_simd128__
  const auto bits = reinterpret_cast<v128_t>(a);
  const v128_t first = wasm_u64x2_extmul_low_u32x4(bits, wasm_u32x4_splat(b));
  const v128_t second = wasm_u64x2_extmul_high_u32x4(bits, wasm_u32x4_splat(b));
  return {reinterpret_cast<U32x4>(wasm_i32x4_shuffle(first, second, 0, 2, 4, 6)),
          reinterpret_cast<U32x4>(wasm_i32x4_shuffle(first, second, 1, 3, 5, 7))};
#else
  const auto high = [&](int lane) { return Multiply(a[lane], b).high; };
  return {a * b, U32x4{high(0), high(1), high(2), high(3)}};
#endif
}

// Turns a counter into a block, or with vectors, four counters into four blocks.
template <class Word>
TENSORLOOM_INLINE std::array<Word, 4> Scramble(std::array<Word, 4> x, uint64_t key) {
  auto key_low = static_cast<uint32_t>(key);
  auto key_high = static_cast<uint32_t>(key >> 32);
  TENSORLOOM_UNROLL
  for (int round = 0; round < kRounds; ++round) {
    const Product<Word> a = Multiply(x[0], kMultipliers[0]);
    const Product<Word> b = Multiply(x[2], kMultipliers[1]);
    x = {b.high ^ x[1] ^ key_low, b.low, a.high ^ x[3] ^ key_high, a.low};
    key_low += kKeySteps[0];
    key_high += kKeySteps[1];
  }
  return x;
}

}  // namespace

Philox::Block Philox::Next() {
  const auto counter = std::bit_cast<Block>(std::array{counter_low_, counter_high_});
  Skip(1);
  return Scramble(counter, key_);
}

void Philox::NextBlocks(size_t count, uint32_t* words) {
  while (count > 0) {
    const auto counter = std::bit_cast<Block>(std::array{counter_low_, counter_high_});
    // Four at once, unless the counter's first word would carry among them.
    if (count < simd::kLanes || counter[0] > UINT32_MAX - simd::kLanes) {
      std::memcpy(words, Next().data(), sizeof(Block));
      words += 4;
      --count;
      continue;
    }
    auto blocks = std::bit_cast<std::array<simd::F32x4, 4>>(
        Scramble<U32x4>({U32x4{0, 1, 2, 3} + counter[0], U32x4{} + counter[1], U32x4{} + counter[2],
                         U32x4{} + counter[3]},
                        key_));
    simd::Transpose(blocks[0], blocks[1], blocks[2], blocks[3]);
    std::memcpy(words, blocks.data(), sizeof blocks);
    Skip(simd::kLanes);
    words += size_t{4} * simd::kLanes;
    count -= simd::kLanes;
  }
}

}  // namespace tensorloom
