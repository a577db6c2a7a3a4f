#include "base/wire_writer.h"

#include <google/protobuf/io/coded_stream.h>

#include "base/error.h"

namespace tensorloom {

WireWriter::WireWriter() = default;
WireWriter::WireWriter(WireWriter&& other) noexcept = default;
WireWriter::~WireWriter() = default;

void WireWriter::AddVarint(uint64_t value) {
  uint8_t bytes[10];
  const uint8_t* end = google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, bytes);
  own_.append(reinterpret_cast<const char*>(bytes), end - bytes);
}

void WireWriter::AddTag(int number, WireType type) {
  AddVarint(number << 3 | static_cast<int>(type));
}

void WireWriter::AddHeader(int number, uint64_t size) {
  AddTag(number, WireType::kDelimited);
  AddVarint(size);
}

WireWriter& WireWriter::AddInt(int number, int64_t value) {
  AddTag(number, WireType::kVarint);
  AddVarint(value);
  return *this;
}

WireWriter& WireWriter::SetInt(int number, int64_t value) {
  return value != 0 ? AddInt(number, value) : *this;
}

WireWriter& WireWriter::AddFixed32(int number, uint32_t bits) {
  AddTag(number, WireType::kFixed32);
  return AddEncoded({reinterpret_cast<const char*>(&bits), sizeof bits});
}

WireWriter& WireWriter::AddBytes(int number, std::string_view bytes) {
  AddHeader(number, bytes.size());
  return AddEncoded(bytes);
}

WireWriter& WireWriter::SetBytes(int number, std::string_view bytes) {
  return bytes.empty() ? *this : AddBytes(number, bytes);
}

WireWriter& WireWriter::SetBorrowedBytes(int number, std::span<const std::byte> bytes) {
  if (bytes.empty()) return *this;
  AddHeader(number, bytes.size());
  borrowed_.push_back({own_.size(), bytes});
  borrowed_size_ += bytes.size();
  return *this;
}

WireWriter& WireWriter::SetVarints(int number, std::span<const int64_t> values) {
  WireWriter packed;
  for (const int64_t value : values) packed.AddVarint(value);
  return SetBytes(number, packed.own_);
}

WireWriter& WireWriter::AddMessage(int number, const WireWriter& message) {
  AddHeader(number, message.size());
  for (const auto& [position, bytes] : message.borrowed_) {
    borrowed_.push_back({own_.size() + position, bytes});
  }
  borrowed_size_ += message.borrowed_size_;
  return AddEncoded(message.own_);
}

WireWriter& WireWriter::AddEncoded(std::string_view fields) {
  own_ += fields;
  return *this;
}

std::string WireWriter::Finish() const {
  if (size() > INT32_MAX) Fail(Code::kResourceExhausted, "A protobuf cannot be larger than 2 GB");
  std::string encoded;
  encoded.reserve(static_cast<size_t>(size()));
  size_t done = 0;
  for (const auto& [position, bytes] : borrowed_) {
    encoded.append(own_.data() + done, position - done);
    encoded.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    done = position;
  }
  encoded.append(own_.data() + done, own_.size() - done);
  return encoded;
}

}  // namespace tensorloom
