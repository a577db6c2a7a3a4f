#pragma once

namespace tensorloom {

// For any element type, so false for an integer. For a vector it gives a mask.
template <class T>
constexpr auto IsNan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

}  // namespace tensorloom
