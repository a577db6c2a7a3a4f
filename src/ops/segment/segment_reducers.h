// How the segment ops fold one more element into a total, and what an empty segment holds.
// Half types round at every step and integers wrap, as in TensorFlow.
#pragma once

#include <bit>
#include <limits>
#include <type_traits>

#include "tensor/dispatch.h"

namespace tensorloom::segment {

// The type in which arithmetic on T is done.
template <class T>
using Arithmetic = std::conditional_t<
    kIsHalf<T>, float,
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>, T>>;

// The type in which T is compared.
template <class T>
using Comparable = std::conditional_t<kIsHalf<T>, float, T>;

template <class T>
T LargestFinite() {
  if constexpr (std::is_same_v<T, Half>) {
    return std::bit_cast<Half>(uint16_t{0x7BFF});
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return std::bit_cast<BFloat16>(uint16_t{0x7F7F});
  } else {
    return std::numeric_limits<T>::max();
  }
}

inline constexpr auto kReals = kFloats + kHalves + kIntegers;

// Starts from zeroed memory.
struct Sum {
  static constexpr auto kTypes = kReals + kComplexes;
  template <class T>
  static T Fold(T total, T value) {
    return static_cast<T>(static_cast<Arithmetic<T>>(total) + static_cast<Arithmetic<T>>(value));
  }
};

struct Prod {
  static constexpr auto kTypes = kReals + kComplexes;
  template <class T>
  static T Initial() {
    return static_cast<T>(1.0f);
  }
  template <class T>
  static T Fold(T total, T value) {
    return static_cast<T>(static_cast<Arithmetic<T>>(total) * static_cast<Arithmetic<T>>(value));
  }
};

// In Min and Max, a NaN lasts only until the segment's next element.
struct Min {
  static constexpr auto kTypes = kReals;
  template <class T>
  static T Initial() {
    return LargestFinite<T>();
  }
  template <class T>
  static T Fold(T total, T value) {
    return static_cast<Comparable<T>>(total) < static_cast<Comparable<T>>(value) ? total : value;
  }
};

struct Max {
  static constexpr auto kTypes = kReals;
  template <class T>
  static T Initial() {
    if constexpr (kIsHalf<T>) {
      return T(-static_cast<float>(LargestFinite<T>()));
    } else {
      return std::numeric_limits<T>::lowest();
    }
  }
  template <class T>
  static T Fold(T total, T value) {
    return static_cast<Comparable<T>>(value) < static_cast<Comparable<T>>(total) ? total : value;
  }
};

}  // namespace tensorloom::segment
