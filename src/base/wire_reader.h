// Reads protobuf messages where they lie. Generated classes would copy every weight, and their code
// would be a sixth of the core.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/shape.h"

namespace tensorloom {

enum class WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

struct WireField {
  int number = 0;
  WireType type = WireType::kVarint;
  // Without its tag and length.
  std::string_view contents;
  std::string_view encoded;
};

// These take one item off the front of `bytes`, and return false if no whole one is there.
bool TakeField(std::string_view& bytes, WireField& field);
bool TakeVarint(std::string_view& bytes, uint64_t& value);

// The fields of a well-formed message, whose bytes must outlive it. As in generated code, an absent
// field has its default, the last occurrence wins, and one of another wire type does not count.
class WireMessage {
 public:
  explicit WireMessage(std::string_view encoded = {});

  std::span<const WireField> fields() const { return fields_; }
  bool Has(int number, WireType type = WireType::kDelimited) const;

  int64_t Int64(int number) const;
  int32_t Int32(int number) const { return static_cast<int32_t>(Int64(number)); }
  bool Bool(int number) const { return Int64(number) != 0; }
  uint32_t Fixed32(int number) const;
  std::string_view Bytes(int number) const;
  // Occurrences are merged.
  WireMessage Message(int number) const;

  // Of a repeated string or message, or of a map's entries.
  std::vector<std::string_view> List(int number) const;
  // The values of a repeated number, packed or not, one after another.
  std::string Packed(int number, WireType type) const;
  Dims Varints(int number) const;

  // The encoding of all other fields.
  std::string Without(std::initializer_list<int> numbers) const;

 private:
  void Merge(std::string_view encoded);
  const WireField* Last(int number, WireType type) const;

  SmallVector<WireField, 8> fields_;
};

// The fields of a map's entry.
inline constexpr int kMapKey = 1;
inline constexpr int kMapValue = 2;

}  // namespace tensorloom
