#include "base/wire_reader.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cstring>

namespace tensorloom {
namespace {

constexpr int kStartGroup = 3;
constexpr int kEndGroup = 4;

using google::protobuf::io::CodedInputStream;

CodedInputStream StreamOf(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// Passes over what follows a tag. `start` is left where the contents begin.
bool SkipContents(CodedInputStream& stream, uint32_t tag, int& start) {
  start = stream.CurrentPosition();
  if (tag >> 3 == 0) return false;
  uint64_t number = 0;
  switch (tag & 7) {
    case static_cast<int>(WireType::kVarint):
      return stream.ReadVarint64(&number);
    case static_cast<int>(WireType::kFixed64):
      return stream.Skip(8);
    case static_cast<int>(WireType::kFixed32):
      return stream.Skip(4);
    case static_cast<int>(WireType::kDelimited):
      if (!stream.ReadVarint64(&number) || number > INT32_MAX) return false;
      start = stream.CurrentPosition();
      return stream.Skip(static_cast<int>(number));
    case kStartGroup: {
      if (!stream.IncrementRecursionDepth()) return false;
      const uint32_t end = tag - kStartGroup + kEndGroup;
      int inner_start = 0;
      for (uint32_t inner = stream.ReadTag(); inner != end; inner = stream.ReadTag()) {
        if (!SkipContents(stream, inner, inner_start)) return false;
      }
      stream.DecrementRecursionDepth();
      return true;
    }
    default:
      return false;
  }
}

}  // namespace

bool TakeField(std::string_view& bytes, WireField& field) {
  if (bytes.empty()) return false;
  CodedInputStream stream = StreamOf(bytes);
  const uint32_t tag = stream.ReadTag();
  int start = 0;
  if (!SkipContents(stream, tag, start)) return false;
  field.number = static_cast<int>(tag >> 3);
  field.type = static_cast<WireType>(tag & 7);
  field.encoded = field.contents = {bytes.data(), static_cast<size_t>(stream.CurrentPosition())};
  field.contents.remove_prefix(start);
  bytes.remove_prefix(field.encoded.size());
  return true;
}

bool TakeVarint(std::string_view& bytes, uint64_t& value) {
  CodedInputStream stream = StreamOf(bytes);
  if (!stream.ReadVarint64(&value)) return false;
  bytes.remove_prefix(stream.CurrentPosition());
  return true;
}

WireMessage::WireMessage(std::string_view encoded) { Merge(encoded); }

void WireMessage::Merge(std::string_view encoded) {
  for (WireField field; TakeField(encoded, field);) fields_.push_back(field);
}

const WireField* WireMessage::Last(int number, WireType type) const {
  for (const WireField* field = fields_.end(); field != fields_.begin();) {
    if ((--field)->number == number && field->type == type) return field;
  }
  return nullptr;
}

bool WireMessage::Has(int number, WireType type) const { return Last(number, type) != nullptr; }

int64_t WireMessage::Int64(int number) const {
  uint64_t value = 0;
  if (const WireField* field = Last(number, WireType::kVarint)) {
    std::string_view contents = field->contents;
    TakeVarint(contents, value);
  }
  return static_cast<int64_t>(value);
}

uint32_t WireMessage::Fixed32(int number) const {
  uint32_t value = 0;
  if (const WireField* field = Last(number, WireType::kFixed32)) {
    std::memcpy(&value, field->contents.data(), sizeof value);
  }
  return value;
}

std::string_view WireMessage::Bytes(int number) const {
  const WireField* field = Last(number, WireType::kDelimited);
  return field != nullptr ? field->contents : "";
}

WireMessage WireMessage::Message(int number) const {
  WireMessage message;
  for (const WireField& field : fields_) {
    if (field.number == number && field.type == WireType::kDelimited) message.Merge(field.contents);
  }
  return message;
}

std::vector<std::string_view> WireMessage::List(int number) const {
  std::vector<std::string_view> items;
  for (const WireField& field : fields_) {
    if (field.number == number && field.type == WireType::kDelimited) {
      items.push_back(field.contents);
    }
  }
  return items;
}

std::string WireMessage::Packed(int number, WireType type) const {
  std::string values;
  for (const WireField& field : fields_) {
    if (field.number == number && (field.type == type || field.type == WireType::kDelimited)) {
      values += field.contents;
    }
  }
  return values;
}

Dims WireMessage::Varints(int number) const {
  const std::string packed = Packed(number, WireType::kVarint);
  // Each ends with its only byte that lacks the high bit.
  Dims values(std::ranges::count_if(packed, [](char byte) { return (byte & 0x80) == 0; }));
  CodedInputStream stream = StreamOf(packed);
  for (int64_t& value : values) stream.ReadVarint64(reinterpret_cast<uint64_t*>(&value));
  return values;
}

std::string WireMessage::Without(std::initializer_list<int> numbers) const {
  std::string rest;
  for (const WireField& field : fields_) {
    if (std::ranges::count(numbers, field.number) == 0) rest += field.encoded;
  }
  return rest;
}

}  // namespace tensorloom
