// Element types, numbered as in TensorFlow's DataType.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/small_vector.h"

namespace tensorloom {

// Other numbers (quantised types, for example) can pass through a graph but have no tensors.
enum class DType : uint8_t {
  kInvalid = 0,
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kBFloat16 = 14,
  kUInt16 = 17,
  kComplex128 = 18,
  kFloat16 = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
};

using DTypes = SmallVector<DType, 12>;

// Bytes in one element, or 0 for a type that has no tensors.
size_t SizeOf(DType dtype);

// Appends "float32", and so on.
void AppendTo(std::string& out, DType dtype);

// Files mark a reference to a variable by adding 100 to its type.
constexpr DType WithoutRef(DType dtype) {
  const auto number = static_cast<uint8_t>(dtype);
  return static_cast<DType>(number > 100 ? number - 100 : number);
}

constexpr bool IsHalf(DType t) { return t == DType::kFloat16 || t == DType::kBFloat16; }
constexpr bool IsFloat(DType t) {
  return t == DType::kFloat32 || t == DType::kFloat64 || IsHalf(t);
}
constexpr bool IsComplex(DType t) { return t == DType::kComplex64 || t == DType::kComplex128; }
constexpr bool IsIndex(DType t) { return t == DType::kInt32 || t == DType::kInt64; }
constexpr bool IsSmallInteger(DType t) {
  return t == DType::kInt8 || t == DType::kInt16 || t == DType::kUInt8 || t == DType::kUInt16;
}
constexpr bool IsInteger(DType t) {
  return IsIndex(t) || IsSmallInteger(t) || t == DType::kUInt32 || t == DType::kUInt64;
}
// Elements point to an Object.
constexpr bool IsHandle(DType t) { return t == DType::kResource || t == DType::kVariant; }
// Elements are their own bytes and point nowhere.
constexpr bool IsFixedWidth(DType t) { return t != DType::kString && !IsHandle(t); }

}  // namespace tensorloom
