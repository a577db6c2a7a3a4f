// Writes a protobuf message. Weights are copied only once, by Finish, however deep they lie.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/wire_reader.h"

namespace tensorloom {

// `Set` leaves out a default value, as proto3 does for a singular field. `Add` always writes.
class WireWriter {
 public:
  WireWriter();
  WireWriter(WireWriter&& other) noexcept;
  ~WireWriter();

  WireWriter& AddInt(int number, int64_t value);
  WireWriter& SetInt(int number, int64_t value);
  WireWriter& AddFixed32(int number, uint32_t bits);
  WireWriter& AddBytes(int number, std::string_view bytes);
  WireWriter& SetBytes(int number, std::string_view bytes);
  // Also for packed floats. The bytes must last until the outermost message is finished.
  WireWriter& SetBorrowedBytes(int number, std::span<const std::byte> bytes);
  WireWriter& SetVarints(int number, std::span<const int64_t> values);
  WireWriter& AddMessage(int number, const WireWriter& message);
  // Whole fields, with their tags.
  WireWriter& AddEncoded(std::string_view fields);

  std::string Finish() const;

 private:
  struct Borrowed {
    // Where it goes in `own_`.
    size_t position;
    std::span<const std::byte> bytes;
  };

  void AddVarint(uint64_t value);
  void AddTag(int number, WireType type);
  void AddHeader(int number, uint64_t size);
  uint64_t size() const { return own_.size() + borrowed_size_; }

  std::string own_;
  SmallVector<Borrowed, 1> borrowed_;
  uint64_t borrowed_size_ = 0;
};

}  // namespace tensorloom
