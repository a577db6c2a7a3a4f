// The Philox4x32-10 generator (Salmon et al., 2011), keyed and advanced as TensorFlow does it.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace tensorloom {

class Philox {
 public:
  using Block = std::array<uint32_t, 4>;

  Philox(uint64_t key, uint64_t counter_low, uint64_t counter_high)
      : key_(key), counter_low_(counter_low), counter_high_(counter_high) {}

  uint64_t key() const { return key_; }
  uint64_t counter_low() const { return counter_low_; }
  uint64_t counter_high() const { return counter_high_; }

  Block Next();
  // The next `count` blocks, four words each.
  void NextBlocks(size_t count, uint32_t* words);
  void Skip(uint64_t blocks) {
    counter_low_ += blocks;
    if (counter_low_ < blocks) ++counter_high_;
  }

 private:
  uint64_t key_;
  uint64_t counter_low_;
  uint64_t counter_high_;
};

inline uint64_t JoinWords(uint32_t low, uint32_t high) { return low | (uint64_t{high} << 32); }

// These are in [0, 1): a random mantissa under the exponent of 1, less 1.
inline float UnitFloat(uint32_t word) {
  return std::bit_cast<float>((word & 0x7FFFFFU) | 0x3F800000U) - 1;
}
inline double UnitDouble(uint32_t high, uint32_t low) {
  return std::bit_cast<double>(JoinWords(low, (high & 0xFFFFFU) | 0x3FF00000U)) - 1;
}

// A generator's output one value at a time.
class RandomStream {
 public:
  explicit RandomStream(const Philox& generator) : generator_(generator) {}

  uint32_t NextWord() {
    if (used_ == block_.size()) {
      block_ = generator_.Next();
      used_ = 0;
    }
    return block_[used_++];
  }
  float NextFloat() { return UnitFloat(NextWord()); }
  double NextDouble() {
    const uint32_t high = NextWord();
    return UnitDouble(high, NextWord());
  }
  // In [0, limit), without bias. `limit` is positive, and T is uint32_t or uint64_t.
  template <class T>
  T NextBelow(T limit) {
    const T first_unbiased = (T{0} - limit) % limit;
    while (true) {
      T bits = NextWord();
      if constexpr (sizeof(T) == sizeof(uint64_t)) bits |= T{NextWord()} << 32;
      if (bits >= first_unbiased) return bits % limit;
    }
  }

 private:
  Philox generator_;
  Philox::Block block_{};
  size_t used_ = 4;
};

}  // namespace tensorloom
